// Package checkpoint passes what has been learned of a service to its next revision, and to the next autoscaler.
//
// Every autoscaler replica hears every load report, so each one's memory is always at least as new as any checkpoint.
// A [Keeper] therefore reads the checkpoints once, when it starts, and watches none. After that, a new
// revision starts from the busiest revision of its service, and the checkpoints are only written.
//
// A checkpoint is a ConfigMap in the service's namespace. docs/checkpoints.md gives its format and limits.
package checkpoint
