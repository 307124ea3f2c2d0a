# shellcheck shell=bash
# How a run reports, changes things and ends. Whatever changes a machine goes through `step`.

say() {
    echo "$*" >&2 || true  # nobody may be listening: see `begin`
}

die() {
    say "Error: $*"
    exit 1
}

refuse() {
    say "Error: $* (see --help)"
    exit 2
}

# step DESCRIPTION COMMAND...
step() {
    if [[ $DRY_RUN ]]; then
        say "would $1"
        return 0
    fi
    say "- $1"
    STEP=$1
    "${@:2}"
    STEP=''
}

begin() {
    SCRATCH=$(mktemp -d /var/tmp/heatprint.XXXXXX)  # /tmp may be in memory, and a Pi has little
    STEP='' UNDO=true
    trap finish EXIT
    trap 'exit 130' INT TERM
    trap '' HUP PIPE  # a dropped connection must not leave an upgrade half done
}

# What to run if the script ends from here on.
on_failure() {
    [[ $DRY_RUN ]] || UNDO=$1
}

# Under a trap, a bare `return` gives the status that the script was ending with: write `return 0`.
finish() {
    local status=$?
    trap '' INT TERM
    rm -rf "$SCRATCH"
    if [[ $STEP ]]; then say "Error: could not $STEP."; fi
    "$UNDO"
    exit "$status"
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return 0
    say "$(tail -n 30 <<<"$output")"
    return 1
}

# put FILE DESTINATION MODE [GROUP]: whole or not at all, even across a power cut.
put() {
    install -D -m "$3" -g "${4:-root}" "$1" "$2.new"
    sync "$2.new"
    mv -f "$2.new" "$2"
}

# write_to FILE COMMAND...: the command's output, if it succeeds. A FILE of - is standard output.
write_to() {
    if [[ $1 == - ]]; then
        "${@:2}"
        return 0
    fi
    [[ -w $(dirname "$1") ]] || die "cannot write in $(dirname "$1")"
    "${@:2}" >"$SCRATCH/output"
    mv -T "$SCRATCH/output" "$1"
}
