#include "postgres.h"

#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/bytea.h"
#include "utils/datetime.h"
#include "utils/float.h"
#include "utils/guc.h"
#include "utils/xml.h"

#include "exec/pin.h"
#include "exec/traits.h"

pg_tz *csv_probe_zone(int which)
{
    static pg_tz *zones[2];

    if (!zones[which])
        zones[which] = pg_tzset_offset((long) which * SECS_PER_HOUR);
    return zones[which];
}

void csv_settings_follow(const CsvOptions *options)
{
    static const int orders[] = {DATEORDER_MDY, DATEORDER_DMY, DATEORDER_MDY, DATEORDER_YMD};

    DateOrder = orders[options->date_order];
    session_timezone = options->timezone ? pg_tzset(options->timezone) : csv_probe_zone(0);
}

static void set_for_now(const char *name, const char *value)
{
    (void) set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
                             false);
}

CsvSessionSettings csv_settings_pin(const CsvOptions *options, unsigned traits)
{
    CsvSessionSettings session = {DateOrder,          IntervalStyle,    xmloption,
                                  Array_nulls,        session_timezone, DateStyle,
                                  extra_float_digits, bytea_output,     quote_all_identifiers};

    csv_settings_follow(options);
    if (traits & (CSV_TRAIT_CURRENCY | CSV_TRAIT_RUNS_SQL))
        session.guc_level = NewGUCNestLevel();
    if (traits & CSV_TRAIT_CURRENCY)
        set_for_now("lc_monetary", "C");
    /* A function with a SET clause restores these two from the settings, not from the variables. */
    if (traits & CSV_TRAIT_RUNS_SQL) {
        set_for_now("timezone", pg_get_timezone_name(session_timezone));
        set_for_now("datestyle", DateOrder == DATEORDER_DMY   ? "ISO, DMY"
                                 : DateOrder == DATEORDER_YMD ? "ISO, YMD"
                                                              : "ISO, MDY");
    }
    IntervalStyle = INTSTYLE_POSTGRES;
    xmloption = XMLOPTION_CONTENT;
    Array_nulls = true;
    DateStyle = USE_ISO_DATES;
    extra_float_digits = 1;
    bytea_output = BYTEA_OUTPUT_HEX;
    quote_all_identifiers = false;
    return session;
}

void csv_settings_restore(const CsvSessionSettings *settings)
{
    if (settings->guc_level > 0)
        AtEOXact_GUC(true, settings->guc_level);
    DateOrder = settings->date_order;
    IntervalStyle = settings->interval_style;
    xmloption = settings->xml_option;
    Array_nulls = settings->array_nulls;
    session_timezone = settings->zone;
    DateStyle = settings->date_style;
    extra_float_digits = settings->float_digits;
    bytea_output = settings->bytea_output;
    quote_all_identifiers = settings->quote_identifiers;
}
