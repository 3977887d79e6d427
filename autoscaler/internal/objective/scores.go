package objective

import (
	"cmp"
	"math"
	"slices"
)

// keptTiers bounds the memory, and the size of a checkpoint.
const keptTiers = 6

// score is the pod-seconds that a rule would have cost, with a charge for each start, and the requests that would have been late.
type score struct{ cost, late float64 }

// sheet is the scores of all rules over the same time.
type sheet struct {
	of                [len(bases)][len(margins)]score
	requests, seconds float64
}

// blend multiplies the sheet by kept, and adds a share of another.
func (s *sheet) blend(kept float64, other *sheet, share float64) {
	s.requests, s.seconds = s.requests*kept+share*other.requests, s.seconds*kept+share*other.seconds
	for b := range s.of {
		for i, add := range &other.of[b] {
			sum := &s.of[b][i]
			sum.cost, sum.late = sum.cost*kept+share*add.cost, sum.late*kept+share*add.late
		}
	}
}

func (s *sheet) fade(kept float64) { s.blend(kept, s, 0) }

// at returns the score of a step that may lie between two. Late requests tend to fall faster than this line, which errs on the safe side.
func (s *sheet) at(basis int, step float64) score {
	below := int(step)
	low, share := s.of[basis][below], step-float64(below)
	if share == 0 {
		return low
	}
	high := s.of[basis][below+1]
	return score{low.cost + share*(high.cost-low.cost), low.late + share*(high.late-low.late)}
}

// tier is the scores of the times with about the same load. A quiet night and a busy day need different margins, and each gets its own.
type tier struct {
	// height is the logarithm of that load.
	height int
	*sheet
}

func heightOf(load float64) float64 { return math.Log(load+1e-4) / math.Log(tune.TierFactor) }

// scores are the tiers that have had load, in no order.
type scores []tier

// add fades all scores, and shares new ones between the tiers above and below their height.
func (s *scores) add(kept float64, recent *sheet, height float64) {
	for _, near := range [...]int{int(math.Floor(height)), int(math.Floor(height)) + 1} {
		if slices.ContainsFunc(*s, func(t tier) bool { return t.height == near }) {
			continue
		}
		if len(*s) == keptTiers {
			s.mergeLightest(height)
		}
		*s = append(*s, tier{near, new(sheet)})
	}
	for _, t := range *s {
		t.blend(kept, recent, t.share(height))
	}
}

func (t tier) share(height float64) float64 { return max(0, 1-math.Abs(float64(t.height)-height)) }

// mergeLightest moves the tier with the fewest requests into the nearest one. It spares those of the present height.
func (s *scores) mergeLightest(height float64) {
	weight := func(t tier) float64 {
		if math.Abs(float64(t.height)-height) <= 1 {
			return math.Inf(1)
		}
		return t.requests
	}
	gone := slices.MinFunc(*s, func(a, b tier) int { return cmp.Compare(weight(a), weight(b)) })
	*s = slices.DeleteFunc(*s, func(t tier) bool { return t == gone })
	distance := func(t tier) int { return max(t.height-gone.height, gone.height-t.height) }
	slices.MinFunc(*s, func(a, b tier) int { return distance(a) - distance(b) }).blend(1, gone.sheet, 1)
}

func (s scores) fade(kept float64) {
	for _, t := range s {
		t.fade(kept)
	}
}

func (s scores) totals() (requests, seconds float64) {
	for _, t := range s {
		requests, seconds = requests+t.requests, seconds+t.seconds
	}
	return requests, seconds
}
