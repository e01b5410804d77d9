// Package alike compares API objects.
package alike

import (
	"bytes"
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var (
	timeType      = reflect.TypeFor[metav1.Time]()
	microTimeType = reflect.TypeFor[metav1.MicroTime]()
	quantityType  = reflect.TypeFor[resource.Quantity]()
)

// Equal answers as equality.Semantic.DeepEqual does: 1000m is 1, and an empty list or map is a missing one.
// That function allocates for each field and each byte of raw JSON, which would be a third of a pass over a GroupSet.
// The values must hold no cycle, as no API object does.
func Equal[T any](a, b T) bool { return equal(reflect.ValueOf(&a).Elem(), reflect.ValueOf(&b).Elem()) }

func equal(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.String:
		return a.String() == b.String()
	case reflect.Bool:
		return a.Bool() == b.Bool()
	case reflect.Int, reflect.Int32, reflect.Int64:
		return a.Int() == b.Int()
	case reflect.Pointer:
		return a.UnsafePointer() == b.UnsafePointer() || !a.IsNil() && !b.IsNil() && equal(a.Elem(), b.Elem())
	case reflect.Interface:
		if a.IsNil() || b.IsNil() {
			return a.IsNil() == b.IsNil()
		}
		return a.Elem().Type() == b.Elem().Type() && equal(a.Elem(), b.Elem())
	case reflect.Struct:
		return equalStructs(a, b)
	case reflect.Slice:
		return a.Len() == b.Len() && (a.Len() == 0 || a.UnsafePointer() == b.UnsafePointer() || equalItems(a, b))
	case reflect.Map:
		return a.Len() == b.Len() && (a.Len() == 0 || a.UnsafePointer() == b.UnsafePointer() || equalEntries(a, b))
	default:
		return equality.Semantic.DeepEqual(a.Interface(), b.Interface())
	}
}

func equalStructs(a, b reflect.Value) bool {
	switch a.Type() {
	case timeType:
		return as[metav1.Time](a).Time.Equal(as[metav1.Time](b).Time)
	case microTimeType:
		return as[metav1.MicroTime](a).Time.Equal(as[metav1.MicroTime](b).Time)
	case quantityType:
		return as[resource.Quantity](a).Equal(as[resource.Quantity](b))
	}
	for i := range a.NumField() {
		if !equal(a.Field(i), b.Field(i)) {
			return false
		}
	}
	return true
}

func equalItems(a, b reflect.Value) bool {
	if a.Type().Elem().Kind() == reflect.Uint8 {
		return bytes.Equal(a.Bytes(), b.Bytes())
	}
	for i := range a.Len() {
		if !equal(a.Index(i), b.Index(i)) {
			return false
		}
	}
	return true
}

func equalEntries(a, b reflect.Value) bool {
	if texts, ofTexts := reflect.TypeAssert[map[string]string](a); ofTexts {
		return maps.Equal(texts, as[map[string]string](b))
	}
	for entry := a.MapRange(); entry.Next(); {
		if other := b.MapIndex(entry.Key()); !other.IsValid() || !equal(entry.Value(), other) {
			return false
		}
	}
	return true
}

func as[T any](v reflect.Value) T {
	typed, _ := reflect.TypeAssert[T](v)
	return typed
}
