package decider

import (
	"math"
	"time"

	"github.com/swell/swell/autoscaler/internal/tuning"
)

// longestWait keeps the wait at a tiny rate within a Duration.
const longestWait = 365 * 24 * time.Hour

// Budget is a token bucket of pods that can go into debt. In any T seconds it lets a workload add at most rate*T + max(1, rate) pods.
// The zero value is unlimited.
type Budget struct {
	rate, tokens, debt float64
	at                 time.Time
}

// Advance adds the income up to now, and goes on at the given rate: unlimited at 0.
func (b *Budget) Advance(now time.Time, rate float64) {
	if b.rate == 0 {
		*b = Budget{tokens: math.Inf(1), at: now}
	} else if now.After(b.at) {
		income := min(b.rate*now.Sub(b.at).Seconds(), math.MaxFloat64)
		paid := min(b.debt, max(income*tuning.Values.Limits.RepaidShare, b.tokens+income-b.size()))
		b.tokens, b.debt, b.at = b.tokens+income-paid, b.debt-paid, now
	}
	b.rate = rate
	b.tokens = min(b.tokens, b.size())
	b.debt = min(b.debt, b.mostDebt())
}

// Rate is the one that Advance was last given.
func (b *Budget) Rate() float64 { return b.rate }

// Room is the pods that may be added now.
func (b *Budget) Room() int32 {
	if b.rate == 0 {
		return math.MaxInt32
	}
	return clampInt32(math.Floor(b.tokens + slack))
}

// Step is the least room worth a write while more is wanted: half a second's income.
// The bucket holds a whole second's income, so a write that is up to half a second late loses none.
func (b *Budget) Step() int32 { return clampInt32(max(1, math.Floor(b.rate/2))) }

// Charge pays for pods. What the budget cannot pay now becomes debt.
func (b *Budget) Charge(pods int32) {
	paid := min(float64(pods), b.tokens)
	b.tokens -= paid
	b.debt = min(b.debt+float64(pods)-paid, b.mostDebt())
}

// Refund takes a charge back, so that it can be made again at the time when the pods really came.
func (b *Budget) Refund(pods int32) { b.tokens = min(b.tokens+float64(pods), b.size()) }

// EmptyAt leaves no more than has been earned since then, up to the last Advance.
func (b *Budget) EmptyAt(then time.Time) {
	b.tokens = min(b.tokens, b.rate*max(0, b.at.Sub(then).Seconds()))
}

// Due is when the budget will have earned enough for the given pods.
func (b *Budget) Due(pods int32) time.Time {
	short := float64(pods) - b.tokens
	if short <= 0 || b.rate == 0 {
		return b.at
	}
	seconds := min(min(short/(1-tuning.Values.Limits.RepaidShare), short+b.debt)/b.rate, longestWait.Seconds())
	return b.at.Add(time.Duration(math.Ceil(seconds*1e3-slack)) * time.Millisecond)
}

func (b *Budget) size() float64 { return max(1, b.rate) }

func (b *Budget) mostDebt() float64 { return max(1, b.rate*tuning.Values.Limits.LongestDebtSeconds) }

func (b *Budget) full() bool { return b.rate == 0 || b.debt == 0 && b.tokens == b.size() }
