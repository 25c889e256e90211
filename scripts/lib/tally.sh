# shellcheck shell=bash
# Runs the steps of scripts/test, and adds up their results. Needs common.sh.

passed=0
failed=0
failed_steps=()
skipped_steps=()

# Each counter reads a step's output and prints "PASSED FAILED".

count_nothing() {
    echo 0 0
}

count_unit() {
    awk '/^[0-9]+ passed, [0-9]+ failed$/ { p += $1; f += $3 } END { print p + 0, f + 0 }'
}

# pg_regress prints "name ... ok" before version 16, and TAP since.
count_regress() {
    awk '/^ok |\.\.\. ok/ { p++ } /^not ok |\.\.\. FAILED/ { f++ } END { print p + 0, f + 0 }'
}

count_pytest() {
    awk '/ in [0-9.]+s/ { summary = $0 }
         END {
             n = split(summary, words, /[ ,]+/)
             for (i = 2; i <= n; i++) {
                 if (words[i] == "passed") p += words[i - 1]
                 if (words[i] ~ /^(failed|errors?)$/) f += words[i - 1]
             }
             print p + 0, f + 0
         }'
}

# usage: step NAME COUNTER COMMAND...
# A command that reports no tests counts as one, and one that fails as at least one failure.
step() {
    local name=$1 counter=$2 log status=0 good bad began=$SECONDS
    shift 2
    echo "== $name"
    log=$(mktemp)
    "$@" 2>&1 </dev/null | tee "$log" || status=$?
    read -r good bad < <("$counter" <"$log")
    rm "$log"

    if ((status != 0 && bad == 0)); then bad=1; fi
    if ((good + bad == 0)); then good=1; fi
    if ((bad > 0)); then failed_steps+=("$name"); fi
    passed=$((passed + good))
    failed=$((failed + bad))
    echo "-- $name: $( ((bad == 0)) && echo ok || echo FAILED) ($((SECONDS - began)) s)"
}

# A step that passes or fails as a whole.
check() {
    step "$1" count_nothing "${@:2}"
}

# usage: skip NAME REASON
skip() {
    skipped_steps+=("$1: $2")
}

# Prints the total as the last line, and fails if any step did.
summarize() {
    local name
    echo
    for name in "${skipped_steps[@]}"; do echo "SKIPPED $name"; done
    for name in "${failed_steps[@]}"; do echo "FAILED $name"; done
    echo "$passed passed, $failed failed"
    ((failed == 0))
}
