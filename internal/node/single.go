package node

import (
	"context"
	"os"
	"path/filepath"

	"github.com/mpiport/mpiport/internal/node/agent"
)

// machine describes a node of one host. Only name and host are required.
type machine struct {
	name, host string
	emulated   bool
	// provide makes a local directory visible on the host. By default the agent is sent a copy.
	provide func(ctx context.Context, dir string) (string, error)
	// probe gives mpiprobe's path on the host. By default that is the agent's own binary.
	probe func(ctx context.Context) (string, error)
}

// fromAgent makes a Node of a connected agent:
//
//	client, err := agent.Connect(ctx, stream) // whose far end runs: mpiprobe agent.Argument
//	n := fromAgent(client, machine{name: "vm", host: "guest", emulated: true})
//
// Closing the node closes the client, and so the stream.
func fromAgent(client *agent.Client, m machine) Node {
	return &single{machine: m, client: client}
}

type single struct {
	machine
	client *agent.Client
	copies copies
}

func (s *single) Name() string    { return s.name }
func (s *single) Emulated() bool  { return s.emulated }
func (s *single) Hosts() []string { return []string{s.host} }
func (s *single) Close() error    { return s.client.Close() }

func (s *single) Provide(ctx context.Context, dir string) (string, error) {
	dir, err := existingDir(dir)
	if err != nil {
		return "", err
	}
	if s.provide != nil {
		return s.provide(ctx, dir)
	}
	path, failures, err := s.copies.provide(ctx, dir, []peer{{s.host, s.client}})
	if err != nil {
		return "", err
	}
	return path, failures[0]
}

func (s *single) Run(ctx context.Context, job Job) (Exit, error) {
	if _, err := jobHosts(job, s); err != nil {
		return Exit{}, err
	}
	var probe string
	if s.probe != nil && job.Uses(ProbeMark) {
		var err error
		if probe, err = s.probe(ctx); err != nil {
			return Exit{}, err
		}
	}
	return runJob(ctx, job, []peer{{s.host, s.client}}, probe)
}

func existingDir(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	_, err = os.Stat(dir + "/")
	return dir, err
}
