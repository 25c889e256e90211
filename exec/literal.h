/* Finds the plain values in the text of an array, a range, a multirange or a composite. */
#ifndef CSV_EXEC_LITERAL_H
#define CSV_EXEC_LITERAL_H

/* `type` is a base type that holds no others, and `text` has lost its quotes and escapes. */
typedef void (*CsvLiteralVisitor)(void *context, Oid type, char *text);

/* Visits each that is not NULL, at any depth. Bad syntax is left for the input function to find. */
void csv_literal_visit(Oid type, char *text, CsvLiteralVisitor visit, void *context);

#endif
