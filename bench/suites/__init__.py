"""Every suite, in the order of the report."""

from suites import analyst, files, headline, limits, loading, options, other, reports, scans, values

SUITES = {
    suite.name: suite
    for suite in (
        headline.HEADLINE,
        scans.SCANS,
        analyst.ANALYST,
        reports.REPORTS,
        files.CODECS,
        files.MANY_FILES,
        options.OPTIONS,
        values.TYPES,
        values.ENCODINGS,
        loading.INFERENCE,
        loading.LOADING,
        other.OTHER,
        other.SCALE,
        limits.LIMITS,
    )
}
