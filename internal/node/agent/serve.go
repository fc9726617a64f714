package agent

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
)

// server is the agent. It passes each job's frames to its reaper, and keeps the directories it was sent.
type server struct {
	out *sender
	// inputs holds, by channel, a reaper's control pipe or an upload's stream.
	inputs  map[uint32]io.WriteCloser
	made    []string
	working sync.WaitGroup
}

func serve(in io.Reader, out io.Writer) error {
	stop := stopSignals()
	if _, err := io.WriteString(out, "\n"+banner+version+"\n"); err != nil {
		return err
	}
	s := &server{out: &sender{w: out}, inputs: map[uint32]io.WriteCloser{}}
	s.out.send(frame{kind: kindHello, data: encode(describeHost())})
	frames := readFrames(in)
	for {
		select {
		case f, open := <-frames:
			if !open || f.kind == kindBye {
				return s.finish()
			}
			s.handle(f)
		case <-stop:
			return s.finish()
		}
	}
}

func (s *server) finish() error {
	for _, input := range s.inputs {
		input.Close()
	}
	s.working.Wait()
	var err error
	for _, path := range s.made {
		err = errors.Join(err, removeTree(path))
	}
	s.out.send(frame{kind: kindBye, data: resultOf("", err)})
	return err
}

func (s *server) handle(f frame) {
	input := s.inputs[f.channel]
	switch {
	case f.kind == kindBegin:
		if err := s.startReaper(f); err != nil {
			s.done(f, "", fmt.Errorf("start the job's reaper: %w", err))
		}
	case f.kind == kindFingerprint:
		go func() {
			sum, err := Fingerprint(string(f.data))
			s.done(f, sum, err)
		}()
	case f.kind == kindReceive:
		s.receive(f)
	case f.kind == kindLink:
		s.link(f)
	case input == nil:
	case f.kind == kindEnd:
		input.Close()
		delete(s.inputs, f.channel)
	case f.kind == kindData:
		_, _ = input.Write(f.data) // The unpacker has reported why it stopped reading.
	default:
		(&sender{w: input}).send(f)
	}
}

func (s *server) done(request frame, value string, err error) {
	s.out.send(frame{kind: kindDone, channel: request.channel, data: resultOf(value, err)})
}

func (s *server) startReaper(begin frame) error {
	var stderr bytes.Buffer
	cmd := Self(reaperArgument)
	cmd.Stderr = &stderr
	control, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	events, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	s.inputs[begin.channel] = control
	(&sender{w: control}).send(begin)
	s.working.Go(func() {
		reported := false
		for f := range readFrames(events) {
			f.channel = begin.channel
			reported = reported || f.kind == kindDone
			s.out.send(f)
		}
		if _ = cmd.Wait(); !reported {
			s.done(begin, "", fmt.Errorf("the job's reaper died (%s), so its processes may live on %s", cmd.ProcessState, &stderr))
		}
	})
	return nil
}

func (s *server) receive(f frame) {
	dir := string(f.data)
	if !s.keep(f, dir, os.Mkdir(dir, 0o700)) {
		return
	}
	r, w := io.Pipe()
	s.inputs[f.channel] = w
	s.working.Go(func() {
		err := unpack(r, dir)
		r.Close()
		if err != nil {
			_ = removeTree(dir)
		}
		s.done(f, "", err)
	})
}

func (s *server) link(f frame) {
	words := splitWords(f.data)
	if len(words) != 2 {
		s.done(f, "", errors.New("a link needs a target and a path"))
	} else if s.keep(f, words[1], os.Symlink(words[0], words[1])) {
		s.done(f, "", nil)
	}
}

// keep notes that path is ours to remove if making it succeeded, and else answers
// the request. A path that exists was made by another host that shares its parent.
func (s *server) keep(request frame, path string, err error) bool {
	if err == nil {
		s.made = append(s.made, path)
		return true
	}
	if errors.Is(err, fs.ErrExist) {
		err = checkOwned(path)
	}
	s.done(request, "", err)
	return false
}
