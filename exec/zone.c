#include "postgres.h"

#include "datatype/timestamp.h"

#include "exec/zone.h"

CsvZone *csv_zone_create(pg_tz *zone)
{
    CsvZone *created = palloc0(sizeof *created);

    created->zone = zone;
    return created;
}

void csv_zone_learn(CsvZone *zone, int32 day)
{
    pg_time_t from = ((pg_time_t) day - 1 + POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY;
    pg_time_t change;
    long before, after;
    int before_is_dst, after_is_dst;
    int found = pg_next_dst_boundary(&from, &before, &before_is_dst, &change, &after, &after_is_dst,
                                     zone->zone);
    bool steady = found == 0 || (found > 0 && change > from + 3 * (pg_time_t) SECS_PER_DAY);

    zone->days[(uint32) day % CSV_ZONE_DAYS] =
        (CsvZoneDay){day ^ PG_INT32_MIN, steady ? (int32) before : CSV_ZONE_UNSTEADY};
}
