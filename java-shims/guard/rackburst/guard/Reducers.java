package rackburst.guard;

import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import org.apache.hadoop.util.Time;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AppSchedulingInfo;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;
import org.apache.hadoop.yarn.server.scheduler.SchedulerRequestKey;

/**
 * Steers an admitted MapReduce job's reducers: out of the cloud, or after its maps.
 *
 * <p>The shuffle crosses the link fastest with reducers spread as the maps were. Left alone, a few
 * reducers all take on-premise slots, which come free first. model/slow_start.py has the same rule.
 */
final class Reducers {
  private static final Priority MAP = Priority.newInstance(20);
  private static final Priority REDUCE = Priority.newInstance(10);
  private static final SchedulerRequestKey KEY =
      SchedulerRequestKey.create(
          ResourceRequest.newInstance(REDUCE, ResourceRequest.ANY, Resource.newInstance(0, 0), 0));
  private static final long PATIENCE_MS = 5_000;

  /** Only the calls of that job's ApplicationMaster use it, and they come one at a time. */
  private static final class Tally {
    final Set<String> racks = new HashSet<>();
    int maps;
    int mapsOnPremise;
    int reducers;
    int reducersOnPremise;
    Long heldSinceMs;

    boolean holdsBack(int waiting) {
      double part = (double) mapsOnPremise / Math.max(1, maps);
      boolean hasItsPart = reducersOnPremise + 0.5 >= part * (reducers + waiting);
      if (waiting == 0 || 2 * mapsOnPremise >= maps || !hasItsPart) {
        return false;
      }
      if (heldSinceMs == null) {
        heldSinceMs = Time.monotonicNow();
      }
      return Time.monotonicNow() - heldSinceMs < PATIENCE_MS;
    }
  }

  private final AbstractYarnScheduler<?, ?> scheduler;
  private final Map<SchedulerApplicationAttempt, Tally> tallies =
      Collections.synchronizedMap(new WeakHashMap<>());

  Reducers(AbstractYarnScheduler<?, ?> scheduler) {
    this.scheduler = scheduler;
  }

  /** Adds to the job's asks. With no `lent` racks, it only lifts what bars the on-premise ones. */
  void steer(
      SchedulerApplicationAttempt attempt,
      List<String> lent,
      boolean letIn,
      Racks racks,
      List<ResourceRequest> asks) {
    AppSchedulingInfo info = attempt.getAppSchedulingInfo();
    boolean follows = letIn && !lent.isEmpty();
    Tally tally =
        follows ? tallies.computeIfAbsent(attempt, any -> new Tally()) : tallies.get(attempt);
    if (tally != null) {
      boolean holdsBack = follows && tally.holdsBack(waiting(info, asks));
      // The list may be changed while a bar stands.
      tally.racks.addAll(racks.onPremise);
      setBar(info, tally.racks, holdsBack, asks);
    }
    setBar(info, lent, !letIn, asks);
  }

  void count(SchedulerApplicationAttempt attempt, List<Container> granted, Racks racks) {
    Tally tally = tallies.get(attempt);
    if (tally == null) {
      return;
    }
    for (Container container : granted) {
      SchedulerNode node = scheduler.getNodeTracker().getNode(container.getNodeId());
      int onPremise = node != null && racks.isOnPremise(node.getRackName()) ? 1 : 0;
      if (MAP.equals(container.getPriority())) {
        tally.maps++;
        tally.mapsOnPremise += onPremise;
      } else if (REDUCE.equals(container.getPriority())) {
        tally.reducers++;
        tally.reducersOnPremise += onPremise;
      }
    }
  }

  private static int waiting(AppSchedulingInfo info, List<ResourceRequest> asks) {
    for (ResourceRequest ask : asks) {
      if (REDUCE.equals(ask.getPriority()) && ResourceRequest.ANY.equals(ask.getResourceName())) {
        return ask.getNumContainers();
      }
    }
    return info.getPendingAsk(KEY, ResourceRequest.ANY).getCount();
  }

  /** An ask for a rack that may not be relaxed, and names no host there, is never met there. */
  private void setBar(
      AppSchedulingInfo info, Collection<String> racks, boolean bar, List<ResourceRequest> asks) {
    Resource size = scheduler.getMinimumResourceCapability();
    for (String rack : racks) {
      if (bar || !info.canDelayTo(KEY, rack)) {
        asks.add(ResourceRequest.newInstance(REDUCE, rack, size, bar ? 1 : 0, !bar));
      }
    }
  }
}
