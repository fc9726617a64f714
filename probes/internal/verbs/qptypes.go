package verbs

import (
	"fmt"
	"slices"
	"syscall"

	"github.com/mpiport/mpiport/facts"
)

// qpAttempts holds how making a queue pair of each type ended on one device. 0 is success.
type qpAttempts map[facts.QPType]syscall.Errno

// add settles the status at once for RC, so that a provider that crashes on a rarer type does not cost it.
func (a qpAttempts) add(device *facts.Device, record string) {
	var kind facts.QPType
	var errno syscall.Errno
	if _, err := fmt.Sscan(record, &kind, &errno); err != nil {
		return
	}
	if a[kind] = errno; kind == facts.RC && errno == 0 {
		device.Status, device.QPCreated = facts.VerbsOK, new(true)
	}
}

// conclude tells an adapter that has no RC from one that has run out of something.
func (a qpAttempts) conclude(device *facts.Device) {
	made := []facts.QPType{}
	for _, kind := range []facts.QPType{facts.RC, facts.UC, facts.UD, facts.DC, facts.SRD} {
		if errno, tried := a[kind]; tried && errno == 0 {
			made = append(made, kind)
		}
	}
	unsupported := func(kind facts.QPType) bool {
		return slices.Contains([]syscall.Errno{syscall.EOPNOTSUPP, syscall.ENOSYS}, a[kind])
	}
	// Some providers refuse a type with EINVAL, but so does Soft-RoCE any type once it is full.
	hasNoRC := unsupported(facts.RC) || a[facts.RC] == syscall.EINVAL && len(made) > 0
	if a[facts.RC] == 0 || hasNoRC && len(made) > 0 {
		device.Status, device.QPCreated, device.QPTypes = facts.VerbsOK, new(true), made
		return
	}
	errno := a[facts.RC]
	if hasNoRC {
		if errno = a[facts.UD]; unsupported(facts.UD) {
			device.QPTypes = made
		}
	}
	device.Status, device.QPCreated, device.Error = facts.QPFailed, new(false), "ibv_create_qp: "+errno.Error()
}
