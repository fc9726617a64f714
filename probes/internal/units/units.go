// Package units words sizes and rates.
package units

import (
	"strconv"

	"github.com/mpiport/mpiport/facts"
)

// Bytes rounds to three digits, which also hides the few pages by which like nodes differ.
func Bytes(n int64) string {
	if n == facts.Unlimited {
		return "unlimited"
	}
	return scale(n, 1024, 3, "bytes", "KiB", "MiB", "GiB", "TiB")
}

// Hz rounds to four digits.
func Hz(n int64) string { return scale(n, 1000, 4, "Hz", "kHz", "MHz", "GHz") }

func scale(n int64, base float64, digits int, names ...string) string {
	value := float64(n)
	for value >= base && len(names) > 1 {
		value, names = value/base, names[1:]
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + " " + names[0]
}
