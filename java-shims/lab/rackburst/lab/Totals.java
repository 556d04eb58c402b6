package rackburst.lab;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.apache.hadoop.io.BytesWritable;

/** The count and coordinate sums of some points. Whole numbers, so any order adds up the same. */
final class Totals {
  static final int DIMENSIONS = 16;
  static final int POINT_BYTES = DIMENSIONS * Integer.BYTES;

  /** The sums, and then the count. */
  private final long[] numbers = new long[DIMENSIONS + 1];

  /** Adds one point as the input stores it, or what {@link #toWritable} made of several. */
  void add(BytesWritable value) {
    ByteBuffer bytes = ByteBuffer.wrap(value.getBytes());
    boolean onePoint = value.getLength() == POINT_BYTES;
    for (int i = 0; i < DIMENSIONS; i++) {
      numbers[i] += onePoint ? bytes.getInt() : bytes.getLong();
    }
    numbers[DIMENSIONS] += onePoint ? 1 : bytes.getLong();
  }

  void add(String text) {
    String[] words = text.split(",");
    Arrays.setAll(numbers, i -> numbers[i] + Long.parseLong(words[i]));
  }

  /** Moves the centroid to the mean, unless there are no points. */
  void move(int[] centroid) {
    if (numbers[DIMENSIONS] > 0) {
      Arrays.setAll(centroid, i -> (int) Math.floorDiv(numbers[i], numbers[DIMENSIONS]));
    }
  }

  BytesWritable toWritable() {
    ByteBuffer bytes = ByteBuffer.allocate(numbers.length * Long.BYTES);
    bytes.asLongBuffer().put(numbers);
    return new BytesWritable(bytes.array());
  }

  static Totals[] forClusters() {
    Totals[] totals = new Totals[KMeans.CLUSTERS];
    Arrays.setAll(totals, i -> new Totals());
    return totals;
  }

  @Override
  public String toString() {
    return Arrays.stream(numbers).mapToObj(Long::toString).collect(Collectors.joining(","));
  }
}
