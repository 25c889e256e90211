# shellcheck shell=bash
# What it takes to run a server that is not instrumented with a module that is.

# The server measures its stack by the addresses of variables, so they have to stay on it.
# shellcheck disable=SC2034 # for the scripts that source this
asan_options=detect_leaks=0:detect_stack_use_after_return=0

# Prints LD_PRELOAD for the runtime $3 of the compiler $2, with a file that it makes in $1.
# ASan deadlocks if its first call comes from inside gettext, as it does in the start-up
# of some of the server's libraries. An empty library starts it before any of them.
asan_preload() {
    "$2" -x c /dev/null -shared -fPIC -fsanitize=address -Wl,-z,initfirst -o "$1/.first.so" &&
        echo "$3 $1/.first.so"
}
