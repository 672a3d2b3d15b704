package cmd_test

import (
	"slices"
	"testing"
)

func TestATestTakesAndLiftsDisruptionsOfTheCircuit(t *testing.T) {
	const lesion = `disruption.cut={kind="lesion", projections="backward", during="probe"}`
	intact, _ := run(t, "mnist", small(t)...)
	cut, _ := run(t, "mnist", append(small(t), lesion)...)
	tested := func(dir string, settings ...string) string {
		out := t.TempDir()
		etasim(t, 0, slices.Concat([]string{"test", dir, "--out", out}, set(settings...))...)
		return readFile(t, out, "test.parquet")
	}
	lesioned := readFile(t, cut, "test.parquet")
	if lesioned == readFile(t, intact, "test.parquet") || tested(cut) != lesioned || tested(intact, lesion) != lesioned {
		t.Error("the lesion does nothing, or a test has another one than the run")
	}
	if tested(cut, "disruptions=[]") != readFile(t, intact, "test.parquet") {
		t.Error("lifting the lesion does not restore the test")
	}
	_, stderr := etasim(t, 2, "test", intact, "--out", t.TempDir(), "--set", "network.scale.backward=0")
	contains(t, stderr, `kind = "lesion"`)
	_, stderr = etasim(t, 0, "test", cut, "--out", t.TempDir())
	contains(t, stderr, "keeps the disruption cut")
	trained, _ := run(t, "mnist", append(small(t), lesion, "disruption.cut.during=training")...)
	_, stderr = etasim(t, 2, "test", trained, "--out", t.TempDir(), "--set", "disruptions=cut")
	contains(t, stderr, `"cut" acts only in training`)
}
