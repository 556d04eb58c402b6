package rackburst.lab;

import java.io.IOException;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Partitioner;
import org.apache.hadoop.mapreduce.Reducer;

/** Adds up its part of each cluster. The driver adds the reducers' parts together. */
public final class SumPoints extends Reducer<IntWritable, BytesWritable, IntWritable, Text> {
  /** Spreads every cluster over all reducers, since clusters differ in size. */
  public static final class Spread extends Partitioner<IntWritable, BytesWritable> {
    @Override
    public int getPartition(IntWritable key, BytesWritable value, int reducers) {
      return key.get() / KMeans.CLUSTERS % reducers;
    }
  }

  @Override
  public void run(Context context) throws IOException, InterruptedException {
    double millisPerByte =
        1000 * context.getConfiguration().getDouble(KMeans.REDUCE_PACE, 0) / (1 << 20);
    double due = System.currentTimeMillis();
    Totals[] totals = Totals.forClusters();
    while (context.nextKey()) {
      Totals cluster = totals[context.getCurrentKey().get() % KMeans.CLUSTERS];
      for (BytesWritable value : context.getValues()) {
        cluster.add(value);
        due += millisPerByte * value.getLength();
      }
      KMeans.sleepUntil(due);
    }
    for (int cluster = 0; cluster < totals.length; cluster++) {
      context.write(new IntWritable(cluster), new Text(totals[cluster].toString()));
    }
  }
}
