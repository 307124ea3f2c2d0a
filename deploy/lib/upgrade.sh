# shellcheck shell=bash
# Changing the release or the settings of a daemon in service, and going back if that fails.
# $BEFORE exists from the moment that all is saved until the change is kept or undone.

SETTLE_S=5
TRIAL=/run/heatprint-host-trial  # the unit reads it, and the command refuses while it exists
TRIAL_SETTINGS=/etc/heatprint/host-trial.toml

upgrade() {
    [[ ! -d $BEFORE ]] || step "finish an interrupted upgrade" keep_interrupted
    if ! has_changes; then
        systemctl is-active --quiet "$UNIT" || step "start $UNIT" start_healthy
        return
    fi
    on_failure roll_back
    step "stop $UNIT and save its data" save
    step "switch to the new release and settings" configure
    if [[ $ROLE == host ]]; then
        step "try the host where no terminal can reach it" try_host
        step "start $UNIT" start  # once it is ready it takes records, so there is no way back
    else
        prepare_boards
        step "start $UNIT" start_healthy
    fi
    on_failure true
    step "drop the saved data" drop_saved
}

has_changes() {
    ! is_current || ! cmp -s "$SCRATCH/settings" "$SETTINGS" ||
        { [[ $PANEL_KEY ]] && ! cmp -s "$PANEL_KEY" "$KEYS/osdp.key"; }
}

# The keys are left out: no daemon can write them, and a board that was paired keeps its half.
save() {
    local draft=$BEFORE.new
    systemctl stop "$UNIT"
    rm -rf "$draft"
    install -d -m 700 "$draft"
    if uses_postgresql; then
        rm -f "$STATE/before-upgrade.db"
        quietly heatprint host backup "$STATE/before-upgrade.db"
        mv "$STATE/before-upgrade.db" "$draft/backup.db"
    fi
    cp -a "$STATE" "$draft/state"
    cp -a "$SETTINGS" "$draft/settings"
    cp -a "$LINK" "$draft/release"
    [[ ! -e $KEYS/osdp.key ]] || cp "$KEYS/osdp.key" "$draft/"
    sync --file-system "$draft"
    mv -T "$draft" "$BEFORE"
}

uses_postgresql() {
    grep -qE '^\s*postgresql\s*=' "$SETTINGS"
}

# It holds people's data, which an erasure would not reach.
drop_saved() {
    rm -rf "$BEFORE.new"
    [[ ! -d $BEFORE ]] || mv -T "$BEFORE" "$BEFORE.new"
    rm -rf "$BEFORE.new"
}

# A terminal forgets an event that the host has acknowledged, so putting the saved data back is
# safe only if the new release has heard from nobody. Meanwhile doors decide alone and queue.
try_host() {
    {
        echo 'listen = "tcp://127.0.0.1:0"'
        awk '/^[ \t]*\[/ { console = /console/ } !console && !/^[ \t]*listen[ \t]*=/' "$SETTINGS"
    } >"$SCRATCH/trial"
    put "$SCRATCH/trial" "$TRIAL_SETTINGS" 640 "$ACCOUNT"
    echo "HEATPRINT_HOST_SETTINGS=$TRIAL_SETTINGS" >"$TRIAL"
    HEATPRINT_HOST_SETTINGS=$TRIAL_SETTINGS start_healthy
    end_trial
}

end_trial() {
    systemctl stop "$UNIT"
    [[ $ROLE != host ]] || rm -f "$TRIAL" "$TRIAL_SETTINGS"
}

start() {
    local since
    since=$(date +@%s)
    systemctl start "$UNIT" 2>/dev/null && return
    say "$(journalctl --unit "$UNIT" --since "$since" --lines 15 --output cat --no-pager)"
    return 1
}

# Healthy, and still the same process a little later: one that keeps crashing looks well at times.
start_healthy() {
    local run
    start && run=$(systemctl show --value --property InvocationID "$UNIT") &&
        quietly check_health && sleep "$SETTLE_S" && quietly check_health &&
        [[ $run == "$(systemctl show --value --property InvocationID "$UNIT")" ]]
}

roll_back() {
    say "Rolling back."
    end_trial
    if [[ -d $BEFORE ]]; then
        switch_to "$(readlink "$BEFORE/release")"
        put "$BEFORE/settings" "$SETTINGS" 640 "$ACCOUNT"
        [[ ! -e $BEFORE/osdp.key ]] || set_panel_key "$BEFORE/osdp.key"
        # A door was in use meanwhile, so what it recorded is kept if the old release can read it.
        if [[ $ROLE == door ]] && start_healthy; then
            rolled_back
            return
        fi
        restore_state
    fi
    if start_healthy; then
        rolled_back
    elif [[ -e $BEFORE/backup.db ]]; then
        die "PostgreSQL may have been migrated: restore $BEFORE/backup.db into an empty database"
    else
        drop_saved
        die "rolled back, but the $ROLE is not healthy on its earlier release either"
    fi
}

restore_state() {
    systemctl stop "$UNIT"
    find "$STATE" -mindepth 1 -delete  # the folder itself may be a mount point
    cp -a "$BEFORE/state/." "$STATE"
    sync --file-system "$STATE"
}

rolled_back() {
    drop_saved
    remove_unused_releases
    say "Rolled back: the $ROLE is healthy on its earlier release and settings."
}

# The daemon may have worked for weeks since, so only an admin may bring the saved data back.
keep_interrupted() {
    end_trial
    start_healthy || die "\`provision rollback $ROLE\` returns to $(saved_when), losing later records"
    drop_saved
}

roll_back_interrupted() {
    [[ -d $BEFORE ]] || die "no upgrade of a $ROLE was interrupted here"
    step "return to $(saved_when)" roll_back
}

saved_when() {
    echo "the data of $(date --reference "$BEFORE" '+%F %R')"
}
