# Runs a package manager, as root, so that the daemons it installs neither
# start now nor are enabled for the next boot.
# Arguments: a root-owned directory that allows programs, systemd's run-time
# preset directory, and the command.
set -eu
programs=$1 presets=$2 manager=$3
shift 3

shims='' preset=$presets/00-mpiport-$$.preset
trap 'rm -rf -- "$preset" ${shims:+"$shims"}' EXIT
trap 'exit 130' HUP INT TERM

# All three families ask systemd's presets whether to enable a new unit.
if command -v systemctl >/dev/null; then
	(umask 022 && mkdir -p "$presets" && echo 'disable *' >"$preset")
fi

if [ "$manager" = apt-get ]; then
	# Only Debian's packages start their daemons, and they do so through these
	# two programs. Shadowing them for this run alone, unlike a policy-rc.d,
	# touches no file of the site's and does no harm if we are killed.
	shims=$(mktemp -d "$programs/mpiport-shims.XXXXXX")
	for name in invoke-rc.d deb-systemd-invoke; do
		printf '#!/bin/sh\necho "mpiport: not running: %s $*"\n' "$name" >"$shims/$name"
		chmod 755 "$shims/$name"
	done
	set -- "$@" -o "DPkg::Path=$shims:/usr/sbin:/usr/bin:/sbin:/bin"
	export DEBIAN_FRONTEND=noninteractive APT_LISTCHANGES_FRONTEND=none NEEDRESTART_SUSPEND=1
fi

"$manager" "$@"
