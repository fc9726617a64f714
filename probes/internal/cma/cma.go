// Package cma tries process_vm_readv and process_vm_writev between siblings.
// Ranks are siblings, and Yama treats a parent's read differently.
package cma

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"

	"github.com/mpiport/mpiport/facts"
	"github.com/mpiport/mpiport/probes/internal/helper"
	"github.com/mpiport/mpiport/probes/internal/kernelfs"
	"github.com/mpiport/mpiport/probes/internal/sysnum"
)

// outcome is what one pair of siblings found.
type outcome struct {
	access facts.Access
	// failure is the last transfer that failed, and onSelf says that it stayed within one process.
	failure reply
	onSelf  bool
}

var errCannotBecome = errors.New("cannot become an ordinary user")

// Measure answers for an ordinary user where it can.
func Measure(ctx context.Context) (*facts.CMA, error) {
	if !sysnum.Known {
		return nil, errors.New("no probe for " + runtime.GOARCH)
	}
	setting := readSetting(kernelfs.Host)
	setting.emulated = helper.Emulated()
	result, err := try(ctx, 0, nil)
	if err != nil {
		return nil, err
	}
	cma := &facts.CMA{YamaScope: setting.yamaScope}
	if os.Geteuid() == 0 {
		cma.RootAccess, _ = setting.explain(result)
		if !result.onSelf { // else the call is closed to every user alike
			if result, cma.Note, err = tryAsUser(ctx, setting.ordinaryUser, result); err != nil {
				return nil, err
			}
		}
	}
	cma.Access, cma.BlockedBy = setting.explain(result)
	cma.Error = result.failure.Error
	if setting.userNamespace && result.access != facts.Denied {
		// Where namespaces may not nest, this stays unknown.
		if apart, err := try(ctx, 0, ownUserNamespace()); err == nil {
			cma.AcrossUserNamespaces = apart.access
		}
	}
	return cma, nil
}

// tryAsUser falls back to root's outcome, with a note that says so.
func tryAsUser(ctx context.Context, user int, asRoot outcome) (result outcome, note string, err error) {
	if user == 0 {
		return asRoot, "this is root's answer: no other user is mapped in this user namespace", nil
	}
	result, err = try(ctx, user, nil)
	if errors.Is(err, errCannotBecome) {
		return asRoot, "this is root's answer: " + err.Error(), nil
	}
	return result, "", err
}

func ownUserNamespace() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: 1, HostID: os.Geteuid(), Size: 1}},
	}
}

type rank struct {
	*helper.Child
	identity
}

// try starts two siblings as user, where 0 means whoever we are.
func try(ctx context.Context, user int, attr *syscall.SysProcAttr) (outcome, error) {
	ranks, end, err := startRanks(user, func() (*helper.Child, error) { return helper.Start(ctx, role, attr) })
	defer end()
	if err != nil {
		return outcome{}, err
	}
	return ranks[0].tryReaching(ranks[1])
}

func startRanks(user int, start func() (*helper.Child, error)) (ranks []rank, end func(), err error) {
	var children []*helper.Child
	end = func() {
		for _, child := range children {
			child.Close()
		}
	}
	for range 2 {
		child, err := start()
		if err != nil {
			return nil, end, err
		}
		children = append(children, child)
	}
	for _, child := range children {
		var ready reply
		if err := child.Ask(request{Step: prepare, User: user}, &ready); err != nil {
			return nil, end, err
		}
		if ready.Error != "" {
			return nil, end, fmt.Errorf("%w (%s)", errCannotBecome, ready.Error)
		}
		ranks = append(ranks, rank{child, ready.identity})
	}
	return ranks, end, nil
}

func (r rank) tryReaching(sibling rank) (outcome, error) {
	own, err := r.reach(r)
	if err != nil || own.Error != "" {
		return outcome{access: facts.Denied, failure: own, onSelf: true}, err
	}
	plain, err := r.reach(sibling)
	if err != nil || plain.Error == "" {
		return outcome{access: facts.Open}, err
	}
	if plain.Errno == 0 {
		return outcome{access: facts.Denied, failure: plain}, nil
	}
	if err := sibling.Ask(request{Step: optIn, PID: r.OwnPID}, new(reply)); err != nil {
		return outcome{}, err
	}
	optedIn, err := r.reach(sibling)
	if optedIn.Error == "" {
		return outcome{access: facts.OptIn, failure: plain}, err
	}
	return outcome{access: facts.Denied, failure: optedIn}, err
}

// reach reads and writes the target's buffer, and has both compared.
func (r rank) reach(target rank) (reply, error) {
	var result reply
	err := r.Ask(request{Step: transfer, PID: target.OwnPID, Address: target.Address}, &result)
	var died *helper.Died
	if errors.As(err, &died) && strings.Contains(died.How, syscall.SIGSYS.String()) {
		return reply{Error: "the call killed its process: " + died.How}, nil
	}
	if err == nil && result.Error == "" {
		err = target.Ask(request{Step: verify}, &result)
	}
	return result, err
}
