package hosts

import (
	"fmt"
	"strconv"
	"strings"
)

// expand undoes Slurm's notation: "rack[1-2]n[08-10,12]" stands for eight names.
func expand(pattern string) ([]string, error) {
	names := []string{""}
	for rest := pattern; rest != ""; {
		literal, after, opened := strings.Cut(rest, "[")
		numbers := []string{""}
		rest = ""
		if opened {
			ranges, tail, closed := strings.Cut(after, "]")
			if !closed {
				return nil, fmt.Errorf("%.80q has no closing ]", pattern)
			}
			var err error
			if numbers, err = expandRanges(ranges); err != nil {
				return nil, err
			}
			rest = tail
		}
		if len(names)*len(numbers) > CountMax {
			return nil, errTooMany
		}
		if len(names[0])+len(literal) > nameMax {
			return nil, fmt.Errorf("%.80q is too long for a host name", pattern)
		}
		longer := make([]string, 0, len(names)*len(numbers))
		for _, name := range names {
			for _, number := range numbers {
				longer = append(longer, name+literal+number)
			}
		}
		names = longer
	}
	return names, nil
}

func expandRanges(ranges string) ([]string, error) {
	var numbers []string
	for span := range strings.SplitSeq(ranges, ",") {
		from, to, isRange := strings.Cut(span, "-")
		if !isRange {
			to = from
		}
		low, errLow := strconv.ParseUint(from, 10, 31)
		high, errHigh := strconv.ParseUint(to, 10, 31)
		if errLow != nil || errHigh != nil || high < low || len(from) > 10 {
			return nil, fmt.Errorf("%.80q is not a range of numbers such as 01-16", span)
		}
		if len(numbers)+int(high-low) >= CountMax {
			return nil, errTooMany
		}
		for number := low; number <= high; number++ {
			numbers = append(numbers, fmt.Sprintf("%0*d", len(from), number))
		}
	}
	return numbers, nil
}
