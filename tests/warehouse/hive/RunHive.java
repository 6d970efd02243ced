import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.Driver;
import org.apache.hadoop.hive.ql.processors.CommandProcessorResponse;
import org.apache.hadoop.hive.ql.session.SessionState;

/**
 * Hive's own engine in this process, with the warehouse in the current folder. Each line of input
 * is a statement. It answers with lines of "row", then "done" or "failed". All text is in Base64.
 */
public class RunHive {
    public static void main(String[] arguments) throws Exception {
        PrintStream out = System.out;
        System.setOut(System.err);
        String home = Path.of("").toAbsolutePath().toString();
        HiveConf conf = new HiveConf(SessionState.class);
        conf.set("hive.metastore.warehouse.dir", home + "/warehouse");
        conf.set("hive.exec.scratchdir", home + "/scratch");
        conf.set("hadoop.tmp.dir", home + "/hadoop");
        conf.set("hive.metastore.schema.verification", "false");
        conf.set("datanucleus.schema.autoCreateAll", "true");
        conf.set("javax.jdo.option.ConnectionURL", "jdbc:derby:memory:metastore;create=true");
        conf.set("mapreduce.framework.name", "local");
        conf.set("mapreduce.task.io.sort.mb", "4");
        conf.set("hive.exec.counters.pull.interval", "10");
        conf.set("list.sink.output.formatter", "org.apache.hadoop.hive.serde2.thrift.ThriftFormatter");
        // Spark's jars lack Calcite, and a map join would start a `hadoop` process.
        conf.set("hive.cbo.enable", "false");
        conf.set("hive.auto.convert.join", "false");
        SessionState.start(conf);
        BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line; (line = lines.readLine()) != null; out.flush()) {
            try {
                run(conf, new String(Base64.getDecoder().decode(line), UTF_8), out);
                out.println("done");
            } catch (Throwable error) {
                out.println("failed " + encoded(error.getMessage()));
            }
        }
        System.exit(0);
    }

    private static String encoded(Object value) {
        return value == null ? "-" : Base64.getEncoder().encodeToString(value.toString().getBytes(UTF_8));
    }

    private static void run(HiveConf conf, String script, PrintStream out) throws Exception {
        String statement = script.replaceAll("(?m)^\\s*--.*$", "").strip();
        if (statement.startsWith("SET ")) {
            String[] setting = statement.substring(4).split("=", 2);
            conf.set(setting[0].strip(), setting[1].strip());
            return;
        }
        Driver driver = new Driver(conf);
        CommandProcessorResponse done = driver.run(statement);
        if (done.getResponseCode() != 0) {
            throw new Exception(done.getErrorMessage());
        }
        for (List<Object> rows = new ArrayList<>(); driver.getResults(rows); rows.clear()) {
            for (Object row : rows) {
                out.print("row");
                for (Object value : (Object[]) row) {
                    out.print(" " + encoded(value));
                }
                out.println();
            }
        }
        driver.close();
    }
}
