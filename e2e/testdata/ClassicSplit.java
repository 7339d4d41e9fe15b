import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.LazyOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.MultipleOutputs;
import org.apache.hadoop.mapreduce.lib.output.TextOutputFormat;

/** Files each line under its 13th field, and prints how many were too short: INPUT OUTPUT. */
public class ClassicSplit {
  enum Lines { TOO_SHORT }

  public static class ByField extends Mapper<LongWritable, Text, NullWritable, Text> {
    private MultipleOutputs<NullWritable, Text> outputs;

    @Override protected void setup(Context context) { outputs = new MultipleOutputs<>(context); }

    @Override protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      String[] fields = line.toString().split("\u0001", -1);
      if (fields.length < 13) {
        context.getCounter(Lines.TOO_SHORT).increment(1);
        return;
      }
      String folder = fields[12].equals("\\N") ? "empty" : fields[12];
      outputs.write(NullWritable.get(), line, folder + "/part");
    }

    @Override protected void cleanup(Context context) throws IOException, InterruptedException { outputs.close(); }
  }

  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    conf.set("fs.defaultFS", "file:///");
    conf.set("mapreduce.framework.name", "local");
    conf.set("hadoop.tmp.dir", args[1] + ".tmp");
    conf.setInt("mapreduce.client.completion.pollinterval", 100);
    Job job = Job.getInstance(conf);
    job.setMapperClass(ByField.class);
    job.setNumReduceTasks(0);
    job.setOutputKeyClass(NullWritable.class);
    job.setOutputValueClass(Text.class);
    LazyOutputFormat.setOutputFormatClass(job, TextOutputFormat.class);
    FileInputFormat.addInputPath(job, new Path(args[0]));
    FileOutputFormat.setOutputPath(job, new Path(args[1]));
    if (!job.waitForCompletion(false)) System.exit(1);
    System.out.println(job.getCounters().findCounter(Lines.TOO_SHORT).getValue());
  }
}
