from cheap_labor.launch.entry import main

main()
