from _warpsim_launcher import main

main()
