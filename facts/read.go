package facts

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"unicode/utf16"
)

// maxFileSize leaves room for 10,000 nodes.
const maxFileSize = 64 << 20

const howToMake = "write one with: mpiprobe --json > FILE"

// Read reads what mpiprobe --json wrote, or a hand-written part of it, which may have // comments,
// or what ibv_devinfo printed. Every error means that the file is wrong, and says where.
func Read(file string) (Report, error) {
	data, err := readBounded(file)
	if err != nil {
		return Report{}, err
	}
	data = toUTF8(data)
	text := blankComments(bytes.Clone(data))
	if !json.Valid(text) {
		pasted := Devinfo{Fragment: !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{"))}
		_, _ = pasted.Write(data)
		if nodes := pasted.Nodes(file); nodes != nil {
			return Report{Schema: Schema, Nodes: nodes}, nil
		}
	}
	report, err := parse(text)
	var wrong *mistake
	if errors.As(err, &wrong) {
		line := 1 + bytes.Count(text[:min(wrong.offset, int64(len(text)))], []byte("\n"))
		return Report{}, fmt.Errorf("%s:%d: %w", file, line, err)
	}
	if err != nil {
		return Report{}, fmt.Errorf("%s: %w", file, err)
	}
	return report, nil
}

func readBounded(file string) ([]byte, error) {
	in, err := os.Open(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the facts file: %w; %s", err, howToMake)
	}
	defer in.Close()
	data, err := io.ReadAll(io.LimitReader(in, maxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the facts file: %w; %s", err, howToMake)
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s: a facts file may have %d MiB at most; probe fewer nodes", file, maxFileSize>>20)
	}
	return data, nil
}

func parse(text []byte) (Report, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return Report{}, errors.New("the file is empty; " + howToMake)
	}
	// A newer schema may differ in any way, so it is looked for before all else.
	var head struct{ Schema int }
	var syntax *json.SyntaxError
	if err := json.Unmarshal(text, &head); errors.As(err, &syntax) {
		return Report{}, &mistake{max(syntax.Offset-1, 0), fmt.Sprintf("not valid JSON: %v; fix the file, or %s", err, howToMake)}
	}
	if head.Schema > Schema {
		return Report{}, fmt.Errorf("it has schema %d, and this program reads up to %d; upgrade mpiport, or probe again with its own mpiprobe", head.Schema, Schema)
	}
	if err := newChecker(text).value("the file", reflect.TypeFor[Report](), ""); err != nil {
		return Report{}, err
	}
	var report Report
	if err := json.Unmarshal(text, &report); err != nil {
		return Report{}, err
	}
	if len(report.Nodes) == 0 {
		return Report{}, errors.New(`it has no nodes; it should look like {"nodes": [{"name": "n01", "facts": {...}}]}; ` + howToMake)
	}
	report.Schema = Schema
	return report, nil
}

// toUTF8 goes by the byte-order mark. PowerShell's > writes UTF-16.
func toUTF8(data []byte) []byte {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if len(data) < 2 || order.Uint16(data) != 0xfeff {
			continue
		}
		units := make([]uint16, len(data)/2-1)
		for i := range units {
			units[i] = order.Uint16(data[2+2*i:])
		}
		return []byte(string(utf16.Decode(units)))
	}
	return bytes.TrimPrefix(data, []byte("\ufeff"))
}

// blankComments overwrites // comments with spaces, so that offsets still hold.
func blankComments(text []byte) []byte {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch {
		case quoted && text[i] == '\\':
			i++
		case text[i] == '"':
			quoted = !quoted
		case !quoted && bytes.HasPrefix(text[i:], []byte("//")):
			for ; i < len(text) && text[i] != '\n' && text[i] != '\r'; i++ {
				text[i] = ' '
			}
		}
	}
	return text
}
