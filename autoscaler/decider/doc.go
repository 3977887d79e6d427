// Package decider turns a revision's load into a replica count, and says why.
//
// A decision has two halves. First each rule of the revision's policy makes a [Proposal], and the
// largest one wins. Then the limits apply, in a fixed order: rates, delays, bounds, pause and pace.
// Both halves are a row of stages. Each stage takes the count from the one before it, and a
// [Decision] keeps what every stage made of the count.
//
// A [Decider] holds one revision's history. Call [Decider.Beat] on every 2 s tick, and [Decider.React]
// whenever something changes between ticks. Only a tick may scale down for lower load.
//
// The package reads no clock, starts no goroutine and knows nothing of Kubernetes.
package decider
