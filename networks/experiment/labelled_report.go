package experiment

import (
	"fmt"
	"strconv"

	"github.com/etasim/etasim/networks"
	"github.com/etasim/etasim/sim"
)

func (l *labelled) Status() Status {
	s := Status{
		Done:      l.trainer.Trials,
		Trials:    l.trainer.Trials,
		Simulated: sim.Tick(l.trainer.Batches) * l.trainer.Length,
		ToScore:   int64(l.rows(l.Phase()).Len()),
	}
	_, s.Total = l.trainer.Total()
	s.Stage, s.Epochs = l.trainer.Stage()
	if l.scoring != nil {
		s.Scored = int64(len(l.scoring.Chosen))
	}
	return s
}

func (l *labelled) Position() []Coordinate {
	status := l.Status()
	var position []Coordinate
	if l.x.Description.Stage != nil {
		position = append(position, Coordinate{"stage", status.Stage})
	}
	return append(position,
		Coordinate{"trials", strconv.FormatInt(status.Trials, 10)},
		Coordinate{"epochs", strconv.FormatFloat(status.Epochs, 'g', 6, 64)})
}

func (l *labelled) Report() Report {
	set := l.data
	batches, trials := l.trainer.Total()
	r := Report{
		Unit:           Trials,
		AccuracyColumn: "validation_accuracy",
		Lines: []string{
			fmt.Sprintf("Data: %d features, %d classes; %d training, %d validation and %d test rows.",
				set.Features, set.Classes, set.Train.Len(), set.Validation.Len(), set.Test.Len()),
			fmt.Sprintf("Training: %d trials in %d batches.", trials, batches),
		},
		Data: &DataReport{ClassNames: set.ClassNames, TestRows: l.heldOut.Len(), Bytes: l.materials.bytes()},
	}
	r.Data.TrainSHA256, r.Data.TestSHA256 = set.Hashes()
	r.Data.TrainSHA256 = l.materials.hashWith(r.Data.TrainSHA256)
	r.Data.OtherFiles = networks.Names(l.materials.files)
	r.Warnings = append(set.Warnings(), l.tester.eventWarnings(set)...)
	if columns := set.Columns(); len(columns) > 0 {
		r.Lines = append(r.Lines, fmt.Sprintf("Features: from the columns %.2000s.", fmt.Sprintf("%q", columns)))
	}
	if l.player != nil {
		r.Lines = append(r.Lines, l.player.describe())
		r.Warnings = append(r.Warnings, l.player.warnings(l.x.Description)...)
	}
	if d := l.x.Description; len(d.Sequence) > 0 && !l.materials.hasSequences() && d.Responses == nil && !d.retest {
		r.Warnings = append(r.Warnings, "has a [sequence] table, but plays none; name it in responses.sequences, or in a stage")
	}
	if doubts := set.Doubts(); doubts != nil {
		r.Warnings = append(r.Warnings, "has doubtful data: "+oneLine(under("data", doubts)))
	}
	return r
}

func (l *labelled) Parts() []*Part { return whole(l.x, l.networkBytes(), l.stateBytes()) }

// networkBytes returns the memory of the networks, and of what the task keeps for each row of the data.
func (l *labelled) networkBytes() int64 {
	total := l.trainer.Bytes() + l.tester.Bytes()
	if l.player != nil {
		total += l.player.bytes()
	}
	// Each stage has room to list every row, and an epoch has them in its order.
	total += int64(l.data.Train.Len()) * int64(4*len(l.trainer.stages)+8)
	for _, s := range l.trainer.stages {
		if s.sequence != nil {
			total += s.sequence.bytes()
		}
	}
	// A score is copied when it is saved.
	scored := int64(max(l.heldOut.Len(), l.data.Validation.Len()))
	return total + 2*scored*scoreRowBytes(l.data.Classes, len(l.tester.Readout))
}

func (l *labelled) Bytes() int64 { return l.materials.bytes() + l.networkBytes() }

func (l *labelled) stateBytes() int64 { return l.trainer.SnapshotBytes(l.savedFrom()) }

// savedFrom returns the shortest lifetime that matters between two batches.
func (l *labelled) savedFrom() sim.Lifetime {
	if l.trainer.Continues {
		return sim.Working // the next trial may start where this one ended
	}
	return sim.WholeRun
}
