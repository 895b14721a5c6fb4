# shellcheck shell=bash
# Measures which branches are taken by the tests and by the harnesses' seeds.

COVERAGE=build-coverage

# The programs count here. The path is compiled in, because a sandbox hides variables, and this build's sandbox shows the
# folder. It is outside the checkout, because the end-to-end tests may run as a user who cannot enter that.
COUNTS=/var/tmp/polc-coverage-$EUID

# With %c a program maps its counters to the file as it starts. So they survive _exit, exec, SIGKILL and a seccomp filter,
# and all the processes of one program, which %m tells apart, share them.
build_for_coverage() {
    local counting="-fprofile-instr-generate=$COUNTS/%m%c.profraw"
    local mapping="-fcoverage-mapping -fprofile-update=atomic -mllvm -runtime-counter-relocation"
    local -x LLVM_PROFILE_FILE=/dev/null # for the programs that the build itself runs
    CC=$(clang_command) configure "$COVERAGE" -Dbuildtype=plain -Dc_link_args="$counting" \
        -Dc_args="$counting $mapping '-DCOVERAGE_FOLDER=\"$COUNTS\"'" && compile "$COVERAGE"
}

# run_counted [TEST_FILE...]
run_counted() {
    local status=0
    if [[ $# -eq 0 ]]; then
        # Under a name of their own, since root's files would be closed to the user of the other tests.
        LLVM_PROFILE_FILE=$COUNTS/unit-%m%c.profraw \
            meson test -C "$COVERAGE" --no-rebuild --print-errorlogs --quiet --timeout-multiplier 5 || status=$?
        # The packages hold another build, and injected faults would hit the counting itself.
        set -- tests/e2e --ignore tests/e2e/test_packages.py --ignore-glob "*/test_faults*.py" -n "$JOBS"
    fi
    POLC_PROGRAMS=$COVERAGE "$PYTHON" -m pytest -q "$@" || status=$?
    return "$status"
}

# llvm_cov COMMAND [OPTION...]
llvm_cov() {
    local program objects=()
    for program in "$COVERAGE"/{polc-*,polrt*,tests/unit/*_test,fuzz/*_fuzz}; do
        [[ ! -f $program ]] || objects+=(-object "$program")
    done
    llvm-cov "$@" -instr-profile "$COVERAGE/counts.profdata" "$COVERAGE/polc" "${objects[@]}"
}

# Reads lcov's format, in which BRF is a file's number of branches and BRH is how many were taken.
branches_by_part() {
    awk -F: '
        /^SF:/ {
            path = substr($0, index($0, "/../") + 4)
            part = match(path, /^(compiler(\/review)?|shim|runtime\/(channels\/)?[a-z]+)\//) ? substr(path, 1, RLENGTH) : ""
        }
        /^BRF:/ && part { all[part] += $2; all["~in all"] += $2 }
        /^BRH:/ && part { taken[part] += $2; taken["~in all"] += $2 }
        END {
            for (part in all)
                printf "%-26s %5.1f%% %6d of %d\n", part, all[part] ? 100 * taken[part] / all[part] : 100, taken[part], all[part]
        }' | LC_ALL=C sort | sed 's/^~in all/in all /'
}

# coverage [TEST_FILE...]
coverage() {
    local status=0
    build_for_coverage
    rm -rf "$COUNTS"
    mkdir -m 700 "$COUNTS"
    [[ $EUID -ne 0 ]] || chown daemon "$COUNTS"
    run_counted "$@" || status=$?
    llvm-profdata merge -sparse -o "$COVERAGE/counts.profdata" "$COUNTS"/*.profraw
    rm -r "$COUNTS"
    llvm_cov show -show-branches=count -format=html -output-dir="$COVERAGE/html"
    llvm_cov export -format=lcov -summary-only | branches_by_part
    echo "Each line and branch is in $COVERAGE/html/index.html."
    [[ $status -eq 0 ]] || echo "dev: some tests failed, so these figures may be too low" >&2
    return "$status"
}
