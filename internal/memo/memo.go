// Package memo remembers the results of pure functions, since every pass over an object meets the same few texts.
package memo

import (
	"reflect"
	"sync"
)

const (
	// generationBytes bounds the text in each of a table's two generations. It fits about 900 templates of 2 KB.
	generationBytes = 2 << 20
	// entryBytes is charged for each entry besides its text and its value, so that tiny texts cannot make many.
	entryBytes = 256
)

// Table holds what one function has made of texts. The whole text is the key, so no result can be stale.
// What has not been asked for in two generations is forgotten. The zero value is ready, and safe for concurrent use.
type Table[V any] struct {
	mu            sync.Mutex
	recent, older map[string]V
	bytes         int
}

// Of returns what compute gives for a text. The result is shared, and must not be changed. A failure is not remembered.
func (t *Table[V]) Of(text []byte, compute func() (V, error)) (value V, err error) {
	t.mu.Lock()
	value, known := t.recent[string(text)]
	if known {
		t.mu.Unlock()
		return value, nil
	}
	value, known = t.older[string(text)]
	t.mu.Unlock()
	if !known {
		value, err = compute()
	}
	if err == nil {
		t.keep(text, value)
	}
	return value, err
}

func (t *Table[V]) keep(text []byte, value V) {
	t.mu.Lock()
	defer t.mu.Unlock()
	size := len(text) + entryBytes + int(reflect.TypeFor[V]().Size())
	if t.recent == nil || t.bytes+size > generationBytes {
		t.recent, t.older, t.bytes = map[string]V{}, t.recent, 0
	}
	t.recent[string(text)] = value
	t.bytes += size
}
