// Package jobserver is one GNU make job server for all the builds of a run, so
// that the cores that one's configure leaves idle compile another.
package jobserver

import (
	"bytes"
	"context"
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// MaxJobs keeps the tokens within the smallest pipe.
const MaxJobs = 4096

// MakeFlags makes a make whose descriptors 3 and 4 are Files join the server.
// Every make since 3.81 knows this spelling.
const MakeFlags = "-j --jobserver-fds=3,4"

// Server is a pipe that holds a byte for each idle core.
type Server struct {
	read, write *os.File
}

// New makes a server for 1 to MaxJobs jobs.
func New(jobs int) (*Server, error) {
	// Not os.Pipe, whose ends do not block: make before 4.2 cannot use those.
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, err
	}
	s := &Server{os.NewFile(uintptr(ends[0]), "jobs"), os.NewFile(uintptr(ends[1]), "jobs")}
	_, err := s.write.Write(bytes.Repeat([]byte("+"), jobs))
	return s, err
}

// Files are the descriptors that make inherits.
func (s *Server) Files() []*os.File { return []*os.File{s.read, s.write} }

// Take waits for a core. A make started under it has that core as its own.
func (s *Server) Take(ctx context.Context) (release func(), err error) {
	for ctx.Err() == nil {
		// A newer make turns blocking off for all who share the pipe, so wait here.
		ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(s.read.Fd()), Events: unix.POLLIN}}, 100)
		if ready <= 0 {
			continue
		}
		token := make([]byte, 1)
		if _, err := s.read.Read(token); err == nil {
			return func() { _, _ = s.write.Write(token) }, nil
		} else if !errors.Is(err, unix.EAGAIN) {
			return nil, err
		}
	}
	return nil, ctx.Err()
}

// Close frees the pipe.
func (s *Server) Close() error { return errors.Join(s.read.Close(), s.write.Close()) }
