package agent

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
)

// query is a question about a failed job. Each message of its answer begins with a tag.
type query struct {
	Freeze bool         `json:"Freeze"`
	Cores  *CoreRequest `json:"Cores"`
	Stamps []string     `json:"Stamps"`
	Fetch  string       `json:"Fetch"`
}

const (
	tagBegin = 'B' // a new file
	tagData  = 'D' // an offset, and the bytes there
	tagEnd   = 'E' // the file's Core, or its size alone
	tagValue = 'V' // the answer, as JSON
	tagError = '!'

	offsetBytes = 8
	// maxFileBytes bounds a file with its holes.
	maxFileBytes = 16 << 30
)

// CoreRequest asks a host for the cores of a job's ranks.
type CoreRequest struct {
	// Programs are files whose living processes are to be dumped too.
	Programs []string `json:"Programs"`
	// MaxCores and MaxBytes bound what is sent. Holes do not count.
	MaxCores int   `json:"MaxCores"`
	MaxBytes int64 `json:"MaxBytes"`
}

// Core is a core file that a host has sent.
type Core struct {
	Path string `json:"-"`
	Size int64  `json:"Size"`
	// Bytes leaves out the holes.
	Bytes int64 `json:"-"`
	// Live says that it was taken from a process that had not crashed.
	Live bool `json:"Live"`
}

// CoreReport is what a host has to say besides its cores.
type CoreReport struct {
	// NoCoreReason says why the kernel leaves no core in the job's directory, if it does not.
	NoCoreReason string   `json:"Hindrance"`
	Notes        []string `json:"Notes"`
	// LoaderPrefix is where an emulator looks first for a program's libraries.
	LoaderPrefix string `json:"LoaderPrefix"`
}

// Freeze stops every process of the job on this host, so that none reacts to what becomes of the others.
func (s *Session) Freeze(ctx context.Context) error {
	_, err := s.query(ctx, query{Freeze: true}, nil, nil)
	return err
}

// Cores brings the host's cores to files that newPath names. It returns those that came whole, also with an error.
func (s *Session) Cores(ctx context.Context, request CoreRequest, newPath func() string) ([]Core, CoreReport, error) {
	var report CoreReport
	cores, err := s.query(ctx, query{Cores: &request}, newPath, &report)
	return cores, report, err
}

// Stamps gives the Stamp of each of the host's files.
func (s *Session) Stamps(ctx context.Context, paths []string) (map[string]string, error) {
	stamps := map[string]string{}
	_, err := s.query(ctx, query{Stamps: paths}, nil, &stamps)
	return stamps, err
}

// Stamp tells a file from other versions of it. It is empty for what is no file.
func Stamp(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return fmt.Sprint(info.Size(), "-", info.ModTime().Unix())
}

// Fetch copies one of the host's files.
func (s *Session) Fetch(ctx context.Context, path, to string) error {
	_, err := s.query(ctx, query{Fetch: path}, func() string { return to }, nil)
	return err
}

func (s *Session) query(ctx context.Context, question query, newPath func() string, value any) ([]Core, error) {
	messages, done := make(chan []byte), make(chan struct{})
	defer close(done)
	ended := make(chan error, 1)
	go func() {
		exit, err := s.Run(ctx, Command{query: &question, Stdout: messageWriter{messages, done}})
		if err == nil && exit.Code != 0 {
			err = errors.New("its mpiprobe is too old to examine a job; take it from this release")
		}
		ended <- err
	}()
	r := receiver{newPath: newPath, value: value}
	defer r.dropPartial()
	for {
		select {
		case message := <-messages:
			if err := r.take(message); err != nil {
				return r.files, err
			}
		case err := <-ended:
			return r.files, err
		}
	}
}

// messageWriter relies on each frame coming as one Write.
type messageWriter struct {
	messages chan<- []byte
	done     <-chan struct{}
}

func (w messageWriter) Write(message []byte) (int, error) {
	select {
	case w.messages <- message:
	case <-w.done:
	}
	return len(message), nil
}

// receiver reads the answer to a query.
type receiver struct {
	newPath func() string
	value   any
	file    *os.File
	written int64
	files   []Core
}

func (r *receiver) take(message []byte) (err error) {
	if len(message) == 0 {
		return nil
	}
	switch tag, body := message[0], message[1:]; {
	case tag == tagError:
		return errors.New(string(body))
	case tag == tagValue && r.value != nil:
		return json.Unmarshal(body, r.value)
	case tag == tagBegin && r.newPath != nil:
		r.dropPartial()
		// A core holds its process's environment, and so is for its owner alone.
		r.file, err = os.OpenFile(r.newPath(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		r.written = 0
	case tag == tagData && r.file != nil && len(body) >= offsetBytes:
		_, err = r.file.WriteAt(body[offsetBytes:], int64(binary.BigEndian.Uint64(body)))
		r.written += int64(len(body) - offsetBytes)
	case tag == tagEnd && r.file != nil:
		core := Core{Path: r.file.Name(), Bytes: r.written}
		if err := json.Unmarshal(body, &core); err != nil {
			return err
		}
		if err := errors.Join(r.file.Truncate(core.Size), r.file.Close()); err != nil {
			return err
		}
		r.file, r.files = nil, append(r.files, core)
	}
	return err
}

func (r *receiver) dropPartial() {
	if r.file != nil {
		_ = r.file.Close()
		_ = os.Remove(r.file.Name())
		r.file = nil
	}
}
