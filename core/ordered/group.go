package ordered

// GroupBy returns the elements that share each key, in the order in which the keys first appear.
func GroupBy[T any, K comparable](all []T, key func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, each := range all {
		k := key(each)
		if _, seen := index[k]; !seen {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], each)
	}
	return groups
}
