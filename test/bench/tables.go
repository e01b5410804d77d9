package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"changeover.dev/changeover/test/cluster"
)

// A column is a heading, and how to fill it for a row.
type column[T any] struct {
	heading string
	cell    func(T) string
}

func table[T any](b *bench, rows []T, columns ...column[T]) {
	line := func(cell func(column[T]) string) {
		var cells []string
		for _, c := range columns {
			cells = append(cells, cell(c))
		}
		b.printf("| %s |\n", strings.Join(cells, " | "))
	}
	b.printf("\n")
	line(func(c column[T]) string { return c.heading })
	line(func(column[T]) string { return "---" })
	for _, row := range rows {
		line(func(c column[T]) string { return c.cell(row) })
	}
}

// facts prints a table of names and values.
func (b *bench) facts(rows ...[2]string) {
	table(b, rows,
		column[[2]string]{"Measure", func(row [2]string) string { return row[0] }},
		column[[2]string]{"Result", func(row [2]string) string { return row[1] }})
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

func mebibytes(bytes int64) string { return fmt.Sprintf("%.0f MiB", float64(bytes)/(1<<20)) }

func ratio(a, b time.Duration) string { return fmt.Sprintf("%.2f×", a.Seconds()/b.Seconds()) }

type rolloutColumn = column[*rollout]

var (
	label     = rolloutColumn{"Rolled by", func(r *rollout) string { return r.label }}
	podCount  = rolloutColumn{"Pods", func(r *rollout) string { return strconv.Itoa(r.podCount()) }}
	took      = rolloutColumn{"Time", func(r *rollout) string { return seconds(r.took) }}
	overFloor = rolloutColumn{"Over the floor", func(r *rollout) string {
		return fmt.Sprintf("%s of %.0f s", ratio(r.took, r.floor()), r.floor().Seconds())
	}}
	fewest  = rolloutColumn{"Fewest available", func(r *rollout) string { return strconv.Itoa(r.seen.FewestAvailable) }}
	largest = rolloutColumn{"Largest footprint", func(r *rollout) string { return strconv.Itoa(r.seen.LargestFootprint) }}
	perPod  = rolloutColumn{"Writes per pod: ours + stock", func(r *rollout) string {
		pods := float64(r.podCount())
		return fmt.Sprintf("%.2f + %.2f", float64(r.writes.by(cluster.OperatorUser))/pods, float64(r.writes.by(cluster.StockUser))/pods)
	}}
	reaction = rolloutColumn{"Free slot to write: p50, p99", func(r *rollout) string {
		delays := r.reactions()
		if len(delays) == 0 {
			return ""
		}
		return milliseconds(percentile(delays, 50)) + ", " + milliseconds(percentile(delays, 99))
	}}
	memory    = ours("Operator's peak RSS", func(r *rollout) string { return mebibytes(r.cost.peakRSS) })
	cpuPerPod = ours("Operator's CPU per pod", func(r *rollout) string { return milliseconds(r.cpuPerPod()) })
)

func (r *rollout) cpuPerPod() time.Duration { return r.cost.operator / time.Duration(r.podCount()) }

// reportCPU says where the processor's time went.
func (b *bench) reportCPU(rollouts []*rollout) {
	columns := []rolloutColumn{{"CPU time", label.cell}, {"changeover", func(r *rollout) string {
		total := r.cost.operator
		for _, used := range r.cost.controlPlane {
			total += used
		}
		return fmt.Sprintf("%s (%.0f%%)", seconds(r.cost.operator), 100*r.cost.operator.Seconds()/total.Seconds())
	}}}
	for _, server := range slices.Sorted(maps.Keys(rollouts[0].cost.controlPlane)) {
		columns = append(columns, rolloutColumn{server, func(r *rollout) string { return seconds(r.cost.controlPlane[server]) }})
	}
	table(b, rollouts, columns...)
}

// reportWrites says what the operator wrote.
func (b *bench) reportWrites(rollouts []*rollout) {
	table(b, slices.DeleteFunc(slices.Clone(rollouts), func(r *rollout) bool { return !r.Governed() }), label,
		rolloutColumn{"Our writes", func(r *rollout) string {
			counts := r.writes.kinds(cluster.OperatorUser)
			var cells []string
			for _, kind := range slices.Sorted(maps.Keys(counts)) {
				cells = append(cells, fmt.Sprint(counts[kind], " ", kind))
			}
			return strings.Join(cells, ", ")
		}})
}

// ours is a column that stays empty for a stock controller.
func ours(heading string, cell func(*rollout) string) rolloutColumn {
	return rolloutColumn{heading, func(r *rollout) string {
		if !r.Governed() {
			return ""
		}
		return cell(r)
	}}
}

// against is a column of ratios to one of the rows.
func against(heading string, base *rollout, measure func(*rollout) time.Duration) rolloutColumn {
	return rolloutColumn{heading, func(r *rollout) string { return ratio(measure(r), measure(base)) }}
}

func timeOf(r *rollout) time.Duration { return r.took }

// reportAgainstFloor prints rollouts that have a floor, and their forecasts.
func (b *bench) reportAgainstFloor(rollouts []*rollout, more ...rolloutColumn) {
	table(b, rollouts, append([]rolloutColumn{label, took, overFloor, fewest, largest, perPod, reaction, memory}, more...)...)
	b.reportWrites(rollouts)
	b.charted = append(b.charted, section{title: b.scenario.title, rollouts: rollouts})
	planned := slices.DeleteFunc(slices.Clone(rollouts), func(r *rollout) bool { return r.forecast == nil })
	if len(planned) == 0 {
		return
	}
	table(b, planned,
		rolloutColumn{"Forecast by `plan`", label.cell},
		rolloutColumn{took.heading, func(r *rollout) string {
			return fmt.Sprintf("%.2f s (%+.0f%%)", r.forecast.Seconds, 100*(r.forecast.Seconds/r.took.Seconds()-1))
		}},
		rolloutColumn{fewest.heading, func(r *rollout) string { return beside(r.forecast.FewestAvailable, r.seen.FewestAvailable) }},
		rolloutColumn{largest.heading, func(r *rollout) string { return beside(r.forecast.LargestFootprint, r.seen.LargestFootprint) }})
}

func beside(forecast, seen int) string {
	if forecast == seen {
		return fmt.Sprintf("%d (exact)", forecast)
	}
	return fmt.Sprintf("%d (seen: %d)", forecast, seen)
}
