#!/bin/sh
# compile.sh UPCC LIBRARY ARGUMENT... runs upcc, but never with a remote translator that the user did not name.
set -eu
upcc=$1
conf=${2%/*}/../etc/upcc.conf
shift 2

translator=${MPIPORT_UPC_TRANSLATOR:-}
if [ -z "$translator" ]; then
    translator=$(sed -n 's/^[[:space:]]*translator[[:space:]]*=[[:space:]]*\([^#]*[^#[:space:]]\).*/\1/p' "$conf" | tail -n 1)
    case $translator in
    # upcc takes whatever has a colon for a URL, or for a host to reach by ssh.
    '' | *:*)
        echo "error: upcc would send the source to ${translator:-an unknown translator}; set MPIPORT_UPC_TRANSLATOR to a local translator's targ directory, or to that address to allow it" >&2
        exit 1
        ;;
    esac
fi

# These too can name a translator, as -nightly does.
unset UPCC_FLAGS
if grep -Eqs '^[^#]*_options[[:space:]]*=.*-(nightly|stable|yesterday|hier|translator)' "$conf"; then
    echo "error: the options in $conf pick a translator, which may be remote; name it with translator = there instead" >&2
    exit 1
fi
exec "$upcc" -norc "-translator=$translator" "$@"
