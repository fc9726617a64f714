# $0 is the install's ELF identity. Then come a name, a run path and symbol versions for each library.
# Prints NAME|FILE|VERSIONS|GLIBC for each that is missing (no FILE) or too old.
glibc=$(getconf GNU_LIBC_VERSION 2>/dev/null)
cached=$(PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null | sed -n 's,.* => \(.*\)/[^/]*$,\1,p' | sort -u | tr '\n' :)
usual=$(printf '%s:' /lib64 /usr/lib64 /lib /usr/lib /lib/*-linux-* /usr/lib/*-linux-*)
while [ $# -ge 3 ]; do
  found= lacking= IFS=:
  for dir in $LD_LIBRARY_PATH $2 $cached $usual; do
    [ -f "$dir/$1" ] || continue
    # Without od, the name has to do.
    identity=$({ od -An -tx1 -j4 -N1 "$dir/$1" && od -An -tx1 -j18 -N2 "$dir/$1"; } 2>/dev/null | tr -d ' \n')
    if [ "${identity:-$0}" = "$0" ]; then
      found=$dir/$1
      break
    fi
  done
  IFS=' '
  for version in $3; do
    [ -z "$found" ] || grep -qF -e "$version" "$found" || lacking="$lacking $version"
  done
  [ -n "$found" ] && [ -z "$lacking" ] || echo "$1|$found|$lacking|${glibc:-which is not glibc}"
  shift 3
done
