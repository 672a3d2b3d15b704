package synapses

import "math"

// distribution is a normal, uniform or lognormal one. Each is a rising function
// of a score, which has a mean of zero and a variance of one.
type distribution struct {
	uniform bool
	// A value is centre + width·score. With a sign, it is sign·exp(centre + sign·width·score).
	centre, width, sign float64
}

// newDistribution takes any other name for a normal distribution. A lognormal one has the sign of its mean.
func newDistribution(name string, mean, deviation float64) distribution {
	if name != "lognormal" {
		return distribution{uniform: name == "uniform", centre: mean, width: deviation}
	}
	variance := math.Log1p(deviation * deviation / (mean * mean))
	return distribution{centre: math.Log(math.Abs(mean)) - variance/2, width: math.Sqrt(variance), sign: math.Copysign(1, mean)}
}

func (d *distribution) at(score float64) float64 {
	if d.sign == 0 {
		return d.centre + d.width*score
	}
	return d.sign * math.Exp(d.centre+d.sign*d.width*score)
}

// below returns the share of the distribution that lies below a value.
func (d *distribution) below(value float64) float64 {
	score := (value - d.centre) / d.width
	if d.sign != 0 {
		score = d.sign * (math.Log(max(d.sign*value, 0)) - d.centre) / d.width
	}
	if d.uniform {
		return min(max(0.5+score/math.Sqrt(12), 0), 1)
	}
	return math.Erfc(-score/math.Sqrt2) / 2
}

// quantile is the inverse of below.
func (d *distribution) quantile(share float64) float64 {
	if d.uniform {
		return d.at((share - 0.5) * math.Sqrt(12))
	}
	return d.at(math.Erfinv(2*share-1) * math.Sqrt2)
}
