package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mpiport/mpiport/internal/node/agent"
)

// peer is a host whose agent is connected.
type peer struct {
	host   string
	client *agent.Client
}

func (p peer) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", p.host, err)
}

// Uses reports whether the job's command or environment holds a mark.
func (j Job) Uses(mark string) bool {
	return slices.ContainsFunc(slices.Concat(j.Args, j.Env), func(word string) bool { return strings.Contains(word, mark) })
}

// jobHosts checks a job, and lists its hosts once each.
func jobHosts(job Job, n Node) ([]string, error) {
	if len(job.Args) == 0 {
		return nil, errors.New("the job has no command")
	}
	if job.Uses("\x00") {
		return nil, errors.New("the job's command or environment holds a NUL byte")
	}
	all := n.Hosts()
	if len(job.Hosts) == 0 {
		return all[:1], nil
	}
	var hosts []string
	for _, host := range job.Hosts {
		if !slices.Contains(all, host) {
			return nil, fmt.Errorf("%s has no host %q", n.Name(), host)
		}
		if !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts, nil
}

// runJob starts a reaper on every peer, and the command on the first.
// An empty probe means that the agents are themselves mpiprobe.
func runJob(caller context.Context, job Job, peers []peer, probe string) (Exit, error) {
	if caller.Err() != nil {
		return Exit{}, caller.Err()
	}
	ctx, abort := context.WithCancelCause(caller)
	defer abort(nil)
	if job.Timeout > 0 {
		defer time.AfterFunc(job.Timeout, func() { abort(timedOut{"the job did not end", job.Timeout}) }).Stop()
	}
	layout := agent.NewLayout(commonTempDir(peers))
	if probe == "" {
		probe = layout.Agent()
	}
	marks := strings.NewReplacer(ScratchMark, layout.Scratch(), SharedMemoryMark, layout.SharedMemory(),
		RemoteShellMark, layout.RemoteShell(), ProbeMark, probe)
	run := &running{peers: peers}
	setup := agent.Setup{Layout: layout, Env: replaceAll(marks, job.Env), Files: job.Files, SharedMemory: job.Uses(SharedMemoryMark)}
	setup.KeepScene = job.Examine != nil
	if job.Uses(RemoteShellMark) {
		// A launcher that saw its remote shells fail would end the ranks before they were examined.
		ctx, hangUp := context.WithCancel(context.WithoutCancel(ctx))
		defer hangUp()
		setup.RemoteShell = func(host, command string, stdout, stderr io.Writer) agent.Exit {
			return run.remoteShell(ctx, host, command, stdout, stderr)
		}
	}
	var exit agent.Exit
	err := run.begin(ctx, setup, abort)
	if err == nil {
		command := agent.Command{Args: replaceAll(marks, job.Args), Main: true, Stdout: job.Output, Stderr: job.Errors}
		exit, err = run.sessions[0].Run(ctx, command)
		if job.Examine != nil && (caller.Err() != nil || err == nil && exit != agent.Exit{}) {
			job.Examine(run.scenes())
		}
	}
	// A session's own account of a failure names its host, and so comes first.
	if failed := run.end(); failed != nil || caller.Err() != nil && err != nil {
		err = errors.Join(caller.Err(), failed)
	}
	return Exit(exit), err
}

// timedOut is a context.DeadlineExceeded that says what took too long.
type timedOut struct {
	what  string
	limit time.Duration
}

func (t timedOut) Error() string { return fmt.Sprintf("%s within %v", t.what, t.limit) }
func (t timedOut) Unwrap() error { return context.DeadlineExceeded }

func replaceAll(marks *strings.Replacer, words []string) []string {
	replaced := make([]string, len(words))
	for i, word := range words {
		replaced[i] = marks.Replace(word)
	}
	return replaced
}

func commonTempDir(peers []peer) string {
	dir := peers[0].client.Host.TempDir
	if dir == "" || slices.ContainsFunc(peers, func(p peer) bool { return p.client.Host.TempDir != dir }) {
		return "/tmp"
	}
	return dir
}

// running is a job with a session on each of its peers.
type running struct {
	peers    []peer
	sessions []*agent.Session
}

// begin calls abort if a session fails later.
func (r *running) begin(ctx context.Context, setup agent.Setup, abort func(error)) error {
	for _, p := range r.peers {
		session, err := p.client.Begin(ctx, setup)
		if err != nil {
			return p.blame(err)
		}
		r.sessions = append(r.sessions, session)
		go func() {
			if err := session.Wait(); err != nil {
				abort(p.blame(err))
			}
		}()
	}
	return nil
}

func (r *running) scenes() []Scene {
	scenes := make([]Scene, len(r.sessions))
	for i, session := range r.sessions {
		scenes[i] = Scene{r.peers[i].host, session}
	}
	return scenes
}

func (r *running) end() error {
	failures := make([]error, len(r.sessions))
	var group sync.WaitGroup
	for i, session := range r.sessions {
		group.Go(func() { failures[i] = r.peers[i].blame(session.End()) })
	}
	group.Wait()
	return errors.Join(failures...)
}

func (r *running) remoteShell(ctx context.Context, host, command string, stdout, stderr io.Writer) agent.Exit {
	var exit agent.Exit
	err := errors.New("it is not one of this job's hosts")
	if i := r.find(host); i >= 0 {
		exit, err = r.sessions[i].Run(ctx, agent.Command{Args: []string{"/bin/sh", "-c", command}, Stdout: stdout, Stderr: stderr})
	}
	if err != nil {
		fmt.Fprintf(stderr, "mpiport: cannot start a command on %s: %v\n", host, err)
		return agent.Exit{Code: agent.CodeUnreachable}
	}
	return exit
}

// find allows for launchers that drop a host's user or its domain.
func (r *running) find(host string) int {
	for _, ending := range []string{"\x00", "."} {
		i := slices.IndexFunc(r.peers, func(p peer) bool {
			name := p.host[strings.LastIndexByte(p.host, '@')+1:]
			return strings.HasPrefix(strings.ToLower(name)+ending, strings.ToLower(host)+ending)
		})
		if i >= 0 {
			return i
		}
	}
	return -1
}
