package simulator

import "container/heap"

// ordered is a heap whose least item is items[0].
type ordered[T any] struct {
	items []T
	less  func(a, b T) bool
	// place, if set, is where an item keeps its index: -1 while it is not in the heap.
	place func(T) *int
}

func (o *ordered[T]) push(item T) {
	o.items = append(o.items, item)
	o.placed(len(o.items) - 1)
	heap.Fix(o, len(o.items)-1)
}

func (o *ordered[T]) remove(i int) { heap.Remove(o, i) }

// file adds, moves or removes an item, as it belongs in the heap or not. It needs place.
func (o *ordered[T]) file(item T, belongs bool) {
	switch i := *o.place(item); {
	case belongs && i < 0:
		o.push(item)
	case belongs:
		heap.Fix(o, i)
	case i >= 0:
		o.remove(i)
	}
}

func (o *ordered[T]) placed(i int) {
	if o.place != nil {
		*o.place(o.items[i]) = i
	}
}

func (o *ordered[T]) Len() int           { return len(o.items) }
func (o *ordered[T]) Less(i, j int) bool { return o.less(o.items[i], o.items[j]) }

func (o *ordered[T]) Swap(i, j int) {
	o.items[i], o.items[j] = o.items[j], o.items[i]
	o.placed(i)
	o.placed(j)
}

// Push is only there for heap.Interface: push needs no boxing.
func (o *ordered[T]) Push(any) { panic("use push") }

func (o *ordered[T]) Pop() any {
	last := len(o.items) - 1
	if o.place != nil {
		*o.place(o.items[last]) = -1
	}
	o.items = o.items[:last]
	return nil
}
