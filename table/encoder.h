/* From UTF-8 to a file's encoding. It is released with the memory context that it was made in. */
#ifndef CSV_TABLE_ENCODER_H
#define CSV_TABLE_ENCODER_H

#include "table/encoding.h"

typedef struct CsvEncoder CsvEncoder;

CsvEncoder *csv_encoder_create(const CsvEncoding *encoding);

/*
 * The result ends in the encoding's first state, so results can be joined in any order. It is the
 * text itself, or is in the current memory context. Raises unless it would read back the same.
 */
CsvSpan csv_encoder_write(CsvEncoder *encoder, CsvSpan text);

#endif
