package result

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Counted words a count with its noun.
func Counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}

// RateText words a bandwidth.
func RateText(megabytesPerSecond float64) string {
	if megabytesPerSecond < 10 {
		return fmt.Sprintf("%.2f MB/s", megabytesPerSecond)
	}
	return fmt.Sprintf("%.0f MB/s", megabytesPerSecond)
}

// SecondsText words a time to a tenth of a second.
func SecondsText(seconds float64) string {
	return time.Duration(seconds * float64(time.Second)).Round(100 * time.Millisecond).String()
}

// ListText leaves the rest of a long list to the JSON.
func ListText(names []string) string {
	const most = 8
	if len(names) > most {
		names = slices.Concat(names[:most], []string{fmt.Sprintf("and %d more", len(names)-most)})
	}
	return strings.Join(names, ", ")
}

// SizeText words a message's size, in a larger unit only where that is exact.
func SizeText(bytes int) string {
	switch {
	case bytes > 0 && bytes%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", bytes>>20)
	case bytes > 0 && bytes%(1<<10) == 0:
		return fmt.Sprintf("%d KiB", bytes>>10)
	}
	return fmt.Sprintf("%d bytes", bytes)
}
