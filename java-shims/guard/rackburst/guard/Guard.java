package rackburst.guard;

import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeEventType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Allocation;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AppSchedulingInfo;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplication;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeAddedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeRemovedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeResourceUpdateSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeUpdateSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEvent;
import org.apache.hadoop.yarn.util.resource.Resources;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps every container on-premise, but for the tasks of the applications that the grant admits.
 *
 * <p>It sits around the scheduler's allocate call, the one place that both an ApplicationMaster's
 * container and its tasks pass, and puts racks on the application's blacklists.
 */
final class Guard implements GuardMXBean {
  private static final Logger LOG = LoggerFactory.getLogger(Guard.class);
  private static final String BEAN = "Hadoop:service=ResourceManager,name=RackburstGuard";
  private static final List<String> NONE = Collections.emptyList();

  private final AbstractYarnScheduler<?, ?> scheduler;
  private final MasterLimit masterLimit;
  private final Reducers reducers;
  private final SilentNodes silentNodes = new SilentNodes();
  private final HeadStart headStart = new HeadStart();
  // Every rack that has had a node while it was not on-premise.
  private final Set<String> outside = ConcurrentHashMap.newKeySet();
  // YARN asks for the number of nodes on the same thread, right after allocate, for the same reply.
  private final ThreadLocal<Integer> barredNodes = ThreadLocal.withInitial(() -> 0);
  private volatile Racks racks;
  private volatile GrantReader reader;
  private volatile RMContext context;
  private volatile String failure = "";

  Guard(AbstractYarnScheduler<?, ?> scheduler) {
    this.scheduler = scheduler;
    masterLimit = new MasterLimit(scheduler);
    reducers = new Reducers(scheduler);
  }

  void init(Configuration conf) {
    reader = new GrantReader(conf, silentNodes::watchesAny);
    configure(conf);
    try {
      // Each failover makes a new scheduler.
      MBeanServer beans = ManagementFactory.getPlatformMBeanServer();
      ObjectName name = new ObjectName(BEAN);
      if (beans.isRegistered(name)) {
        beans.unregisterMBean(name);
      }
      beans.registerMBean(this, name);
    } catch (JMException error) {
      fail(error);
    }
  }

  void configure(Configuration conf) {
    failure = "";
    racks = new Racks(conf);
    masterLimit.racksChanged();
    safely(
        () -> {
          silentNodes.configure(conf);
          scheduler.getNodeTracker().getAllNodes().forEach(node -> meet(node.getRMNode()));
        });
  }

  void start(RMContext active) {
    context = active;
    reader.start();
  }

  void stop() {
    if (reader != null) {
      reader.finish();
    }
  }

  /** Called before the scheduler sees the event, and so before a new node can be given work. */
  void before(SchedulerEvent event) {
    safely(
        () -> {
          if (event instanceof NodeAddedSchedulerEvent) {
            meet(((NodeAddedSchedulerEvent) event).getAddedRMNode());
          } else if (event instanceof NodeRemovedSchedulerEvent) {
            silentNodes.forget(((NodeRemovedSchedulerEvent) event).getRemovedRMNode().getNodeID());
          } else if (event instanceof NodeResourceUpdateSchedulerEvent) {
            keepClosingQuiet(((NodeResourceUpdateSchedulerEvent) event).getRMNode());
          } else if (event instanceof NodeUpdateSchedulerEvent) {
            NodeId node = ((NodeUpdateSchedulerEvent) event).getRMNode().getNodeID();
            silentNodes.heard(node).forEach(this::expire);
            masterLimit.apply(context, racks, limitsMasters());
          }
        });
  }

  /** Whether a container that the scheduler proposes would be one ApplicationMaster too many. */
  boolean refuses(SchedulerApplicationAttempt attempt) {
    try {
      return limitsMasters()
          && attempt.isWaitingForAMContainer()
          && masterLimit.holds(attempt, context, racks);
    } catch (RuntimeException | LinkageError error) {
      fail(error);
      return false;
    }
  }

  /** Around the CapacityScheduler's own handling of the event, which offers a node's slots. */
  void withHeadStart(SchedulerEvent event, Runnable handle) {
    if (!(event instanceof NodeUpdateSchedulerEvent)
        || !racks.cloud.contains(((NodeUpdateSchedulerEvent) event).getRMNode().getRackName())) {
      handle.run();
      return;
    }
    safely(headStart::give);
    handle.run();
    safely(headStart::takeBack);
  }

  /** `schedule` is the scheduler's own allocate, given the asks and the blacklist's removals. */
  Allocation allocate(
      ApplicationAttemptId id,
      List<ResourceRequest> asks,
      List<String> forgiven,
      BiFunction<List<ResourceRequest>, List<String>, Allocation> schedule) {
    SchedulerApplicationAttempt attempt = scheduler.getApplicationAttempt(id);
    if (attempt == null || outside.isEmpty()) {
      return schedule.apply(asks, forgiven);
    }
    AppSchedulingInfo info = attempt.getAppSchedulingInfo();
    List<ResourceRequest> ownAsks = new ArrayList<>(asks);
    List<String> lent = new ArrayList<>();
    safely(() -> lent.addAll(admit(attempt, ownAsks)));
    headStart.note(attempt, !lent.isEmpty());
    List<String> barred = new ArrayList<>();
    List<String> cameHome = new ArrayList<>();
    for (String rack : outside) {
      (racks.isOnPremise(rack) ? cameHome : barred).add(rack);
    }
    List<String> ownForgiven = new ArrayList<>(forgiven == null ? NONE : forgiven);
    ownForgiven.removeAll(barred);
    // The system's list is the one for the ApplicationMaster's container.
    info.updatePlacesBlacklistedBySystem(barred, cameHome);
    barred.removeAll(lent);
    info.updatePlacesBlacklistedByApp(barred, cameHome);

    Allocation allocation = schedule.apply(ownAsks, ownForgiven);
    // Only now, with the ask that bars its reducers in place.
    info.updatePlacesBlacklistedByApp(NONE, lent);
    if (!attempt.isWaitingForAMContainer()) {
      safely(() -> hide(barred, allocation));
      safely(() -> reducers.count(attempt, allocation.getContainers(), racks));
    }
    return allocation;
  }

  /** MapReduce drops its own blacklist once that holds a third of the nodes it is told of. */
  int nodeCount(int all) {
    int hidden = barredNodes.get();
    barredNodes.remove();
    return Math.max(0, all - hidden);
  }

  private boolean limitsMasters() {
    return failure.isEmpty() && silentNodes.watchesAny();
  }

  private void meet(RMNode node) {
    String rack = node.getRackName();
    if (racks.isOnPremise(rack)) {
      silentNodes.forget(node.getNodeID());
      return;
    }
    if (outside.add(rack)) {
      List<String> barred = Collections.singletonList(rack);
      for (SchedulerApplication<?> application : scheduler.getSchedulerApplications().values()) {
        SchedulerApplicationAttempt attempt = application.getCurrentAppAttempt();
        if (attempt != null) {
          attempt.getAppSchedulingInfo().updatePlacesBlacklistedBySystem(barred, NONE);
          attempt.getAppSchedulingInfo().updatePlacesBlacklistedByApp(barred, NONE);
        }
      }
    }
    if (racks.cloud.contains(rack)) {
      silentNodes.watch(node.getNodeID());
      reader.hurry();
    } else {
      LOG.warn("{} gets no work: {} is not in {}", node.getNodeID(), rack, Racks.ON_PREMISE_KEY);
    }
  }

  /**
   * A NodeManager that learns its new capacity registers with it after a failover, and is told to
   * shut down if no container fits. So one that the gate has closed is not told.
   */
  private void keepClosingQuiet(RMNode node) {
    Resource least = scheduler.getMinimumResourceCapability();
    if (!Resources.fitsIn(least, node.getTotalCapability())) {
      node.resetUpdatedCapability();
    }
  }

  private void expire(NodeId node) {
    LOG.warn("The cloud node {} has gone silent, and counts as lost", node);
    context.getDispatcher().getEventHandler().handle(new RMNodeEvent(node, RMNodeEventType.EXPIRE));
  }

  /** The cloud racks that the application may use. Adds the asks that steer its reducers. */
  private List<String> admit(SchedulerApplicationAttempt attempt, List<ResourceRequest> asks) {
    Grant grant = grantInForce();
    RMApp application = grant == null ? null : context.getRMApps().get(attempt.getApplicationId());
    if (application == null || !grant.admits(application)) {
      reducers.steer(attempt, NONE, false, racks, asks);
      return NONE;
    }
    List<String> lent = new ArrayList<>(grant.racks);
    lent.retainAll(racks.cloud);
    if ("MAPREDUCE".equals(application.getApplicationType())) {
      reducers.steer(attempt, lent, grant.reducers, racks, asks);
    }
    return lent;
  }

  /**
   * Take the barred racks out of the headroom. A job that counted them would see no need to
   * pre-empt the reducers that hold every slot it may use, and would wait for its maps for ever.
   */
  private void hide(List<String> barred, Allocation allocation) {
    int hidden = 0;
    for (String rack : barred) {
      hidden += scheduler.getNodeTracker().nodeCount(rack);
    }
    barredNodes.set(hidden);
    Resource headroom = allocation.getResourceLimit();
    if (hidden == 0 || headroom == null) {
      return;
    }
    Resource free = Resource.newInstance(0, 0);
    for (SchedulerNode node : scheduler.getNodeTracker().getAllNodes()) {
      if (!barred.contains(node.getRackName())) {
        // A node whose capacity was lowered may hold more than it has.
        Resource unused = node.getUnallocatedResource();
        Resources.addTo(free, Resources.componentwiseMax(unused, Resources.none()));
      }
    }
    Resource usable = Resources.clone(headroom);
    usable.setMemorySize(Math.min(headroom.getMemorySize(), free.getMemorySize()));
    usable.setVirtualCores(Math.min(headroom.getVirtualCores(), free.getVirtualCores()));
    allocation.setResourceLimit(usable);
  }

  private Grant grantInForce() {
    return failure.isEmpty() && racks.fault().isEmpty() ? reader.current().grant : null;
  }

  private void safely(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException | LinkageError error) {
      fail(error);
    }
  }

  private void fail(Throwable error) {
    if (failure.isEmpty()) {
      LOG.error("The cloud is closed until `yarn rmadmin -refreshQueues`", error);
    }
    failure = error.toString();
  }

  @Override
  public int getGrantVersion() {
    return Grant.VERSION;
  }

  @Override
  public boolean isActive() {
    return context != null;
  }

  @Override
  public Set<String> getOnPremiseRacks() {
    return racks.onPremise;
  }

  @Override
  public Set<String> getCloudRacks() {
    return racks.cloud;
  }

  @Override
  public String getFault() {
    String own = failure.isEmpty() ? racks.fault() : failure;
    return own.isEmpty() && isActive() ? reader.current().fault : own;
  }

  @Override
  public String getGrantState() {
    return reader.current().state;
  }

  @Override
  public String getLease() {
    Grant grant = grantInForce();
    return grant == null ? "" : grant.lease;
  }
}
