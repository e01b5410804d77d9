package revision

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"reflect"
	"slices"

	"changeover.dev/changeover/internal/memo"
)

// spelling is a content's canonical JSON, with the hash that ends the name of its revision. It is shared.
type spelling struct {
	data []byte
	hash string
}

var spellings memo.Table[spelling]

func spell[T Content[T]](content T) spelling {
	var room [1024]byte
	key := appendKey(append(room[:0], reflect.TypeFor[T]().Name()...), reflect.ValueOf(&content))
	spelled, _ := spellings.Of(key, func() (spelling, error) {
		data := canonical(content)
		sum := sha256.Sum256(data)
		return spelling{data, hex.EncodeToString(sum[:5])}, nil
	})
	return spelled
}

// canonical returns JSON with sorted keys. No Kubernetes type has a say in it, so no library upgrade changes it.
// Content comes from the API server as JSON, and so cannot fail to be encoded.
func canonical(content any) []byte {
	text, _ := json.Marshal(content)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var plain any
	_ = decoder.Decode(&plain)
	text, _ = json.Marshal(plain)
	return text
}

// appendKey writes out all of a value, and much faster than as JSON. Two values of one type that differ get different keys.
func appendKey(key []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface:
		if v.IsNil() {
			return append(key, 0)
		}
		key = append(key, 1)
	}
	switch v.Kind() {
	case reflect.String:
		return appendText(key, v.String())
	case reflect.Int32:
		return binary.AppendVarint(key, v.Int())
	case reflect.Pointer:
		return appendKey(key, v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			key = appendKey(key, v.Field(i))
		}
		return key
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return appendText(key, v.Bytes())
		}
		key = binary.AppendVarint(key, int64(v.Len()))
		for i := range v.Len() {
			key = appendKey(key, v.Index(i))
		}
		return key
	}
	if texts, ofTexts := reflect.TypeAssert[map[string]string](v); ofTexts {
		return appendTexts(key, texts)
	}
	return appendText(key, canonical(v.Interface()))
}

func appendTexts(key []byte, texts map[string]string) []byte {
	names := make([]string, 0, 8)
	for name := range texts {
		names = append(names, name)
	}
	slices.Sort(names)
	key = binary.AppendVarint(key, int64(len(names)))
	for _, name := range names {
		key = appendText(appendText(key, name), texts[name])
	}
	return key
}

func appendText[T string | []byte](key []byte, text T) []byte {
	return append(binary.AppendVarint(key, int64(len(text))), text...)
}
