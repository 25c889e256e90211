/* A time zone's offset on each day, remembered for the days on which it does not change. */
#ifndef CSV_EXEC_ZONE_H
#define CSV_EXEC_ZONE_H

#include "pgtime.h"

#include "parser/datetime.h"

#define CSV_ZONE_DAYS 4096
#define CSV_ZONE_UNSTEADY PG_INT32_MIN

typedef struct CsvZoneDay {
    int32 day; /* with its top bit flipped, so that a zeroed entry is no real day */
    int32 offset;
} CsvZoneDay;

typedef struct CsvZone {
    pg_tz *zone;
    CsvZoneDay days[CSV_ZONE_DAYS];
} CsvZone;

CsvZone *csv_zone_create(pg_tz *zone);
void csv_zone_learn(CsvZone *zone, int32 day);

/* Microseconds east of UTC on a day, local or UTC. False if it changes within a day. */
CSV_INLINE bool csv_zone_offset(CsvZone *zone, int32 day, int64 *offset)
{
    const CsvZoneDay *known = &zone->days[(uint32) day % CSV_ZONE_DAYS];

    if (CSV_UNLIKELY(known->day != (day ^ PG_INT32_MIN)))
        csv_zone_learn(zone, day);
    *offset = known->offset * CSV_MICROS_PER_SECOND;
    return known->offset != CSV_ZONE_UNSTEADY;
}

#endif
