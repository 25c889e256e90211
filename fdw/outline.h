/*
 * The first step of inference: the dialect, the layout and the columns, from the top of each
 * file.
 */
#ifndef CSV_FDW_OUTLINE_H
#define CSV_FDW_OUTLINE_H

#include "fdw/draft.h"

/*
 * Completes the draft's options, and gives it columns of text. It keeps the options that the draft
 * has. Returns false if a header's quotes are broken, which a scan will then report.
 */
bool csv_outline_draw(CsvDraft *draft);

#endif
