/* Keeps the session's settings from the functions that read, write and check a column's values. */
#ifndef CSV_EXEC_PIN_H
#define CSV_EXEC_PIN_H

#include "pgtime.h"

#include "table/options.h"

/* The session's values of the settings that input and output functions follow. */
typedef struct CsvSessionSettings {
    int date_order;
    int interval_style;
    int xml_option;
    bool array_nulls;
    pg_tz *zone;
    int date_style;
    int float_digits;
    int bytea_output;
    bool quote_identifiers;
    int guc_level;
} CsvSessionSettings;

/* Gives them fixed values, or the column's options. The caller must restore them, on error too. */
CsvSessionSettings csv_settings_pin(const CsvOptions *options, unsigned traits);
void csv_settings_restore(const CsvSessionSettings *settings);

/* While they are pinned, puts the date order and the zone back to the options'. */
void csv_settings_follow(const CsvOptions *options);

/* UTC for 0, and another zone for 1: any two show whether a value depends on the zone. */
pg_tz *csv_probe_zone(int which);

#endif
