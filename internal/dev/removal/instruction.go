package removal

import (
	"encoding/binary"
	"fmt"
	"os"
)

// edits turn aarch64's barriers into what the same code has without them. The first whose bits match counts.
var edits = []struct{ mask, bits, clear, set uint32 }{
	{0xfffff09f, 0xd503309f, 0xffffffff, 0xd503201f}, // dmb, dsb, isb: nop
	{0x3fe00000, 0x08c00000, 0x3fbffc00, 0x39000000}, // ldar: ldr
	{0x3fe00000, 0x08800000, 0x3ffffc00, 0x39000000}, // stlr: str
	{0x3f800000, 0x08000000, 1 << 15, 0},             // ldaxr, stlxr: ldxr, stxr
}

// unordered gives the instruction that does the same and orders nothing.
func unordered(instruction uint32) (uint32, error) {
	for _, e := range edits {
		if instruction&e.mask == e.bits {
			return instruction&^e.clear | e.set, nil
		}
	}
	return 0, fmt.Errorf("%#08x is no barrier of Armv8.0", instruction)
}

// takeOut rewrites instructions of a file, and returns what puts them back.
func takeOut(file string, offsets []uint64) (restore func() error, err error) {
	original, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	edited := append([]byte(nil), original...)
	for _, offset := range offsets {
		plain, err := unordered(binary.LittleEndian.Uint32(original[offset:]))
		if err != nil {
			return nil, fmt.Errorf("%s at %#x: %w", file, offset, err)
		}
		binary.LittleEndian.PutUint32(edited[offset:], plain)
	}
	return func() error { return os.WriteFile(file, original, 0) }, os.WriteFile(file, edited, 0)
}
