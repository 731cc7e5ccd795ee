package webpage

import (
	"fmt"
	"strconv"
	"time"
)

// scaled writes a number with about three digits, in the largest of the units that it fills.
func scaled(value, step float64, units ...string) string {
	for value >= 999.5 && len(units) > 1 {
		value, units = value/step, units[1:]
	}
	if value >= 999.5 {
		return fmt.Sprintf("%.0f\u00a0%s", value, units[0])
	}
	return fmt.Sprintf("%.3g\u00a0%s", value, units[0])
}

func duration(d time.Duration) string { return scaled(float64(d), 1000, "ns", "µs", "ms", "s") }

func size(bytes uint64) string {
	return scaled(float64(bytes), 1024, "B", "KiB", "MiB", "GiB", "TiB")
}

func count(n uint64) string {
	text := strconv.FormatUint(n, 10)
	for at := len(text) - 3; at > 0; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

func percent(part, whole time.Duration) string {
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(whole, 1)))
}
