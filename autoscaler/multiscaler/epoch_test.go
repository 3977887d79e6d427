package multiscaler

import "testing"

func TestALateBatchOfAnUnknownEpochDoesNotSilenceItsSourceForGood(t *testing.T) {
	w := newWorld(t)
	late, restarted := w.activator("a", 0).meter.Regular(w.now), w.activator("a", 30)
	w.run(10, restarted.send)
	w.Receive(late, w.now)
	w.run(70, restarted.send)
	w.expect(3, "")
}
