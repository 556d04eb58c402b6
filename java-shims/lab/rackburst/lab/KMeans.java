package rackburst.lab;

import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.FixedLengthInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** KMeans over points of 16 big-endian ints: one job an iteration, and one JSON line for each. */
public final class KMeans extends Configured implements Tool {
  static final int CLUSTERS = 8;
  static final String CENTROIDS = "rackburst.lab.centroids";
  static final String PACE = "rackburst.lab.pace.seconds";
  static final String SLOW_HOSTS = "rackburst.lab.slow.hosts";
  static final String SLOWNESS = "rackburst.lab.slowness";
  static final String REDUCE_PACE = "rackburst.lab.reduce.seconds.per.mib";
  static final String SHUFFLE_SHARE = "rackburst.lab.shuffle.share";

  public static void main(String[] arguments) throws Exception {
    try {
      System.exit(ToolRunner.run(new KMeans(), arguments));
    } catch (IOException error) {
      System.err.println("kmeans: " + error.getMessage());
      System.exit(1);
    }
  }

  @Override
  public int run(String[] arguments) throws Exception {
    if (arguments.length != 3 || !arguments[2].matches("\\d{1,6}")) {
      System.err.println("usage: kmeans [-Dkey=value ...] INPUT OUTPUT ITERATIONS");
      return 2;
    }
    Path input = new Path(arguments[0]);
    FileSystem files = input.getFileSystem(getConf());
    int[][] centroids = firstCentroids(files, input);
    for (int iteration = 1; iteration <= Integer.parseInt(arguments[2]); iteration++) {
      Path output = new Path(arguments[1], "iteration-" + iteration);
      Job job = describe(input, output, centroids);
      long submitted = System.currentTimeMillis();
      if (!job.waitForCompletion(false)) {
        throw new IOException(job.getJobID() + " failed: " + job.getStatus().getFailureInfo());
      }
      moveCentroids(files, output, centroids);
      System.out.printf(
          "{\"job_id\": \"%s\", \"submit_ms\": %s, \"finish_ms\": %s, \"centroids\": %s}%n",
          job.getJobID(), submitted, System.currentTimeMillis(), Arrays.deepToString(centroids));
    }
    return 0;
  }

  private Job describe(Path input, Path output, int[][] centroids) throws IOException {
    boolean paced = getConf().getDouble(PACE, 0) + getConf().getDouble(REDUCE_PACE, 0) > 0;
    Job job = Job.getInstance(getConf(), paced ? "kmeans (paced)" : "kmeans");
    Configuration settings = job.getConfiguration();
    settings.set(
        CENTROIDS,
        Arrays.stream(centroids)
            .flatMapToInt(Arrays::stream)
            .mapToObj(Integer::toString)
            .collect(Collectors.joining(",")));
    settings.setInt(Job.COMPLETION_POLL_INTERVAL_KEY, 200);
    if (paced) {
      // A second attempt at a paced task can only take as long as the first.
      job.setSpeculativeExecution(false);
    }
    job.setJarByClass(KMeans.class);
    job.setInputFormatClass(FixedLengthInputFormat.class);
    FixedLengthInputFormat.setRecordLength(settings, Totals.POINT_BYTES);
    FixedLengthInputFormat.addInputPath(job, input);
    job.setMapperClass(AssignPoints.class);
    job.setMapOutputKeyClass(IntWritable.class);
    job.setMapOutputValueClass(BytesWritable.class);
    job.setPartitionerClass(SumPoints.Spread.class);
    job.setReducerClass(SumPoints.class);
    FileOutputFormat.setOutputPath(job, output);
    return job;
  }

  /** Those given in the settings, or else the input's first points. */
  private int[][] firstCentroids(FileSystem files, Path input) throws IOException {
    int[] given = getConf().getInts(CENTROIDS);
    int[][] centroids = new int[CLUSTERS][Totals.DIMENSIONS];
    try (DataInputStream points = files.open(files.listStatus(input)[0].getPath())) {
      for (int i = 0; i < CLUSTERS * Totals.DIMENSIONS; i++) {
        centroids[i / Totals.DIMENSIONS][i % Totals.DIMENSIONS] =
            given.length > 0 ? given[i] : points.readInt();
      }
    }
    return centroids;
  }

  private static void moveCentroids(FileSystem files, Path output, int[][] centroids)
      throws IOException {
    Totals[] totals = Totals.forClusters();
    for (FileStatus part : files.globStatus(new Path(output, "part-*"))) {
      try (BufferedReader text =
          new BufferedReader(
              new InputStreamReader(files.open(part.getPath()), StandardCharsets.UTF_8))) {
        text.lines()
            .map(line -> line.split("\t"))
            .forEach(fields -> totals[Integer.parseInt(fields[0])].add(fields[1]));
      }
    }
    for (int cluster = 0; cluster < CLUSTERS; cluster++) {
      totals[cluster].move(centroids[cluster]);
    }
  }

  static void sleepUntil(double epochMillis) throws InterruptedException {
    long left = (long) epochMillis - System.currentTimeMillis();
    if (left > 0) {
      Thread.sleep(left);
    }
  }
}
