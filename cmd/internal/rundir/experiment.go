package rundir

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/BurntSushi/toml"

	"github.com/etasim/etasim/internal/format1"
	"github.com/etasim/etasim/networks/experiment"
)

// LoadSource is [experiment.Load], but takes the experiment of a run folder as that
// run means it. So it repeats the run, whichever etasim has stored it.
func LoadSource(source string, settings ...string) (*experiment.Description, error) {
	if filepath.Base(source) != ExperimentFile {
		return experiment.Load(source, settings...)
	}
	folder := &Folder{Path: filepath.Dir(source)}
	return folder.LoadExperiment(settings...)
}

// LoadExperiment loads experiment.toml as the run means it, and then applies
// settings of the form KEY=VALUE.
func (f *Folder) LoadExperiment(settings ...string) (*experiment.Description, error) {
	text, _ := os.ReadFile(f.File(ExperimentFile)) // Load says what is wrong with it
	return experiment.Load(f.File(ExperimentFile), slices.Concat(f.upgrade(string(text)), f.followData(string(text)), settings)...)
}

// followData returns the settings that find data which was stored in the folder,
// as Python's arrays are, once the folder has moved.
func (f *Folder) followData(text string) (settings []string) {
	var stored struct {
		Data struct {
			Path     string `toml:"path"`
			TestPath string `toml:"test_path"`
		}
	}
	_, _ = toml.Decode(text, &stored) // Load says what is wrong with it
	for key, path := range map[string]string{"data.path": stored.Data.Path, "data.test_path": stored.Data.TestPath} {
		inside := filepath.Join("data", filepath.Base(path))
		_, err := os.Stat(path)
		if err != nil && filepath.Base(filepath.Dir(path)) == "data" && f.Has(inside) {
			settings = append(settings, key+"="+strconv.Quote(f.File(inside)))
		}
	}
	return settings
}

// ParseExperiment does the same for the experiment in the folder's checkpoint.
func (f *Folder) ParseExperiment(text string) (*experiment.Description, error) {
	return experiment.Parse(CheckpointFile, text, f.upgrade(text)...)
}

// upgrade returns the settings that an experiment needs if the run began in format 1.
func (f *Folder) upgrade(text string) []string {
	summary, err := f.ReadSummary()
	if err == nil && summary.Format == 1 || f.hasFormat1(CheckpointFile) || f.hasFormat1(PreviousFile) {
		return format1.Settings(text)
	}
	return nil
}

func (f *Folder) hasFormat1(checkpoint string) bool {
	file, err := os.Open(f.File(checkpoint))
	if err != nil {
		return false
	}
	defer file.Close()
	return format1.IsCheckpoint(file)
}
