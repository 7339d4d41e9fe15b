import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.TimeZone;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.common.type.HiveDecimal;
import org.apache.hadoop.hive.serde2.io.DateWritable;
import org.apache.hadoop.hive.serde2.io.HiveDecimalWritable;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapreduce.*;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.*;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;
import org.apache.orc.TypeDescription;
import org.apache.orc.mapred.OrcStruct;
import org.apache.orc.mapred.OrcTimestamp;
import org.apache.orc.mapreduce.OrcOutputFormat;

/**
 * The MapReduce peer: Hive text to one ORC file per key, with MultipleOutputs. Prints its seconds.
 *
 * <p>SplitByKey SCHEMA KEY CODEC INPUT OUTPUT
 */
public class SplitByKey extends Configured implements Tool {
  public static class KeyOfLine extends Mapper<LongWritable, Text, Text, Text> {
    private final Text key = new Text();
    private int column;

    @Override
    protected void setup(Context context) {
      column = context.getConfiguration().getInt("key.column", 0);
    }

    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      byte[] bytes = line.getBytes();
      int start = 0;
      for (int skipped = 0; skipped < column; start++) {
        if (bytes[start] == 1) skipped++;
      }
      int end = start;
      while (end < line.getLength() && bytes[end] != 1) end++;
      key.set(bytes, start, end - start);
      context.write(key, line);
    }
  }

  public static class FilePerKey extends Reducer<Text, Text, NullWritable, OrcStruct> {
    private final List<WritableComparable<?>> cells = new ArrayList<>();
    private OrcStruct row;
    private int keyColumn;

    @Override
    protected void setup(Context context) {
      TimeZone.setDefault(TimeZone.getTimeZone("UTC"));
      TypeDescription schema = TypeDescription.fromString(context.getConfiguration().get("orc.mapred.output.schema"));
      for (TypeDescription type : schema.getChildren()) cells.add(OrcStruct.createValue(type));
      row = new OrcStruct(schema);
      keyColumn = context.getConfiguration().getInt("key.column", 0);
    }

    @Override
    protected void reduce(Text key, Iterable<Text> lines, Context context) throws IOException, InterruptedException {
      String value = key.toString().equals("\\N") ? "__HIVE_DEFAULT_PARTITION__" : key.toString();
      String base = context.getConfiguration().get("key.name") + "=" + value + "/part";
      // One MultipleOutputs per key, so that its writer is closed before the next key starts.
      MultipleOutputs<NullWritable, OrcStruct> outputs = new MultipleOutputs<>(context);
      for (Text line : lines) {
        String[] fields = line.toString().split("\u0001", -1);
        for (int i = 0; i < cells.size(); i++) {
          String field = fields[i < keyColumn ? i : i + 1];
          row.setFieldValue(i, field.equals("\\N") ? null : parse(field, cells.get(i)));
        }
        outputs.write(NullWritable.get(), row, base);
      }
      outputs.close();
    }
  }

  static WritableComparable<?> parse(String text, WritableComparable<?> cell) {
    if (cell instanceof Text w) w.set(text);
    else if (cell instanceof LongWritable w) w.set(Long.parseLong(text));
    else if (cell instanceof IntWritable w) w.set(Integer.parseInt(text));
    else if (cell instanceof ShortWritable w) w.set(Short.parseShort(text));
    else if (cell instanceof ByteWritable w) w.set(Byte.parseByte(text));
    else if (cell instanceof DoubleWritable w) w.set(Double.parseDouble(text));
    else if (cell instanceof FloatWritable w) w.set(Float.parseFloat(text));
    else if (cell instanceof BooleanWritable w) w.set(Boolean.parseBoolean(text));
    else if (cell instanceof HiveDecimalWritable w) w.set(HiveDecimal.create(text));
    else if (cell instanceof DateWritable w) w.set((int) java.time.LocalDate.parse(text).toEpochDay());
    else if (cell instanceof OrcTimestamp w) w.set(text);
    else throw new IllegalArgumentException("no parser for " + cell.getClass());
    return cell;
  }

  @Override
  public int run(String[] args) throws Exception {
    long start = System.nanoTime();
    TypeDescription in = TypeDescription.fromString(args[0]);
    TypeDescription out = TypeDescription.createStruct();
    int keyColumn = in.getFieldNames().indexOf(args[1]);
    int cores = Runtime.getRuntime().availableProcessors();
    for (int i = 0; i < in.getChildren().size(); i++) {
      if (i != keyColumn) out.addField(in.getFieldNames().get(i), in.getChildren().get(i).clone());
    }
    Configuration conf = getConf();
    conf.set("orc.mapred.output.schema", out.toString());
    conf.set("orc.compress", args[2]);
    conf.set("key.name", args[1]);
    conf.setInt("key.column", keyColumn);
    conf.setInt("mapreduce.local.map.tasks.maximum", cores);
    conf.setInt("mapreduce.local.reduce.tasks.maximum", cores);
    conf.setInt("mapreduce.task.io.sort.mb", 256);
    conf.setInt("mapreduce.client.completion.pollinterval", 100);
    conf.setLong("mapreduce.input.fileinputformat.split.minsize", 128 << 20);
    conf.setBoolean("mapreduce.job.user.classpath.first", true);

    Job job = Job.getInstance(conf);
    job.setJarByClass(SplitByKey.class);
    job.setMapperClass(KeyOfLine.class);
    job.setReducerClass(FilePerKey.class);
    job.setNumReduceTasks(2 * cores);
    job.setMapOutputKeyClass(Text.class);
    job.setMapOutputValueClass(Text.class);
    job.setOutputKeyClass(NullWritable.class);
    job.setOutputValueClass(OrcStruct.class);
    LazyOutputFormat.setOutputFormatClass(job, OrcOutputFormat.class);
    FileInputFormat.addInputPath(job, new Path(args[3]));
    FileOutputFormat.setOutputPath(job, new Path(args[4]));
    boolean done = job.waitForCompletion(false);
    System.out.println((System.nanoTime() - start) / 1e9);
    return done ? 0 : 1;
  }

  public static void main(String[] args) throws Exception {
    System.exit(ToolRunner.run(new SplitByKey(), args));
  }
}
