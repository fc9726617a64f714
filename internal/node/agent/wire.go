package agent

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
)

// The agent's first line is banner and version. Whatever precedes it is ignored.
const (
	banner  = "mpiport-agent "
	version = "1"
)

const (
	headerBytes  = 13
	chunkBytes   = 64 << 10
	maxDataBytes = 8 << 20
)

type kind byte

const (
	kindHello  kind = iota + 1 // the agent's Host
	kindBye                    // asks the agent to end, and confirms it
	kindBegin                  // a Setup: opens a job's channel
	kindStart                  // a command to start
	kindStdout                 // output of a command or a call
	kindStderr
	kindExit        // the Exit of a command or a call
	kindCall        // a job's call of the remote shell: host and command
	kindEnd         // ends a job or an upload
	kindDone        // closes a channel, with a result
	kindFingerprint // a directory to describe
	kindReceive     // a directory to make: opens an upload's channel
	kindData        // part of an upload's stream
	kindLink        // a symbolic link to make: target and path
	kindStdin       // a piece of a command's input; an empty one ends it
	kindTaken       // a piece of input has been written
	kindResize      // the new Size of a command's terminal
)

// frame is the unit of every stream: to the agent, the reaper and the remote shell.
type frame struct {
	kind kind
	// channel tells jobs and requests apart; item, a job's commands or calls.
	channel, item uint32
	data          []byte
}

type result struct {
	Value string `json:"Value"`
	Error string `json:"Error"`
}

func resultOf(value string, err error) []byte {
	if err != nil {
		return encode(result{Error: err.Error()})
	}
	return encode(result{Value: value})
}

func parseResult(data []byte) (string, error) {
	var r result
	if err := json.Unmarshal(data, &r); err != nil {
		return "", err
	}
	if r.Error != "" {
		return "", errors.New(r.Error)
	}
	return r.Value, nil
}

func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err) // Only our own plain structs come here.
	}
	return data
}

// Words travel as bytes, because JSON would alter those that are not UTF-8.
func joinWords(words ...string) []byte {
	var data []byte
	for _, word := range words {
		data = append(append(data, word...), 0)
	}
	return data
}

func splitWords(data []byte) []string {
	words := strings.Split(string(data), "\x00")
	return words[:len(words)-1]
}

func readFrame(r io.Reader) (frame, error) {
	var header [headerBytes]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return frame{}, err
	}
	f := frame{kind: kind(header[0]), channel: binary.BigEndian.Uint32(header[1:]), item: binary.BigEndian.Uint32(header[5:])}
	size := binary.BigEndian.Uint32(header[9:])
	if f.kind < kindHello || f.kind > kindResize || size > maxDataBytes {
		return frame{}, fmt.Errorf("something else wrote to the agent's stream: %q", header)
	}
	f.data = make([]byte, size)
	_, err := io.ReadFull(r, f.data)
	return f, err
}

// readFrames delivers a stream's frames, and closes the channel at its end.
func readFrames(r io.Reader) <-chan frame {
	frames := make(chan frame)
	go func() {
		defer close(frames)
		for {
			f, err := readFrame(r)
			if err != nil {
				return
			}
			frames <- f
		}
	}()
	return frames
}

// sender writes whole frames from many goroutines.
type sender struct {
	mu sync.Mutex
	w  io.Writer
}

func (s *sender) write(f frame) error {
	packet := append(make([]byte, 0, headerBytes+len(f.data)), byte(f.kind))
	packet = binary.BigEndian.AppendUint32(packet, f.channel)
	packet = binary.BigEndian.AppendUint32(packet, f.item)
	packet = binary.BigEndian.AppendUint32(packet, uint32(len(f.data)))
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.w.Write(append(packet, f.data...))
	return err
}

// send is write for those who learn of a lost peer by reading, and must carry on until then.
func (s *sender) send(f frame) { _ = s.write(f) }

// chunkWriter hands what is written to a function, in pieces that it may keep.
type chunkWriter func(data []byte) error

func (w chunkWriter) Write(p []byte) (int, error) {
	for start := 0; start < len(p); start += chunkBytes {
		if err := w(append([]byte(nil), p[start:min(start+chunkBytes, len(p))]...)); err != nil {
			return start, err
		}
	}
	return len(p), nil
}
